-- What each Caliper event means.

-- By the object's type or, where that is missing or says nothing, by Canvas's id for it or the type of the event.
CREATE MACRO module_of(type, id, kind) AS CASE
    WHEN type = 'videoobject' THEN 'video'
    WHEN type IN ('assessment', 'assessmentitem') OR id ^@ 'quiz:' THEN 'quiz'
    WHEN type = 'assignabledigitalresource' THEN 'assign'
    WHEN type IN ('forum', 'thread', 'message') THEN 'forum'
    WHEN type IN ('wiki', 'wikipage') THEN 'wiki'
    WHEN type IN ('document', 'audioobject', 'imageobject') OR id ^@ 'attachment:' THEN 'resource'
    WHEN type IN ('link', 'ltilink') THEN 'url'
    WHEN type IN ('page', 'webpage') THEN 'page'
    WHEN kind = 'mediaevent' THEN 'video'
    WHEN kind IN ('assessmentevent', 'assessmentitemevent') THEN 'quiz'
    WHEN kind = 'assignableevent' THEN 'assign'
    WHEN kind IN ('forumevent', 'threadevent', 'messageevent') THEN 'forum'
    ELSE ''
END;

CREATE MACRO is_opening(verb) AS verb IN ('viewed', 'navigatedto', 'launched', 'used', 'retrieved');

CREATE MACRO on_forum(action, forum, id, thread) AS click(
    action, coalesce(if(type_of(forum) = 'forum', key_of(forum), NULL), 'forum'), 'forum',
    if(type_of(forum) = 'forum', word(forum.name), 'Forum'), id, thread
);

-- What is done to an activity as a whole.
CREATE MACRO deed_of(verb, kind, module) AS CASE
    WHEN kind = 'mediaevent' THEN CASE
        WHEN verb IN ('started', 'resumed', 'restarted') THEN 'video_play'
        WHEN verb IN ('paused', 'ended') THEN 'pause'
        WHEN verb IN ('jumpedto', 'forwardedto', 'rewound') THEN 'seek'
        ELSE 'page_view'
    END
    WHEN is_opening(verb) OR (verb = 'loggedin' AND kind = 'ltievent') THEN 'view'
    WHEN verb = 'downloaded' THEN 'download'
    WHEN verb IN ('started', 'restarted') THEN if(module = 'quiz', 'quiz_start', 'view')
    WHEN verb = 'reviewed' THEN if(module = 'quiz', 'quiz_review', 'view')
    WHEN verb IN ('submitted', 'completed') AND module = 'quiz' THEN 'quiz_submit'
    WHEN verb = 'submitted' THEN 'submit'
    WHEN verb = 'completed' THEN 'complete'
    WHEN verb = 'saved' AND module = 'assign' THEN 'draft'
    WHEN verb IN ('commented', 'ranked', 'recommended', 'shared', 'tagged') OR kind = 'blogevent' THEN 'contribute'
    WHEN verb IN (
        'created', 'modified', 'deleted', 'activated', 'deactivated', 'published', 'unpublished', 'archived',
        'restored', 'copied', 'uploaded', 'added', 'removed'
    ) THEN '$NOT_STUDY'
    ELSE 'page_view'
END;

CREATE VIEW clicks AS
WITH typed AS (
    SELECT *, module_of(work_type, work_id, kind) AS module,
        coalesce(word(work.extensions['com.instructure.canvas'].asset_name), word(work.name)) AS title,
        work.extensions['com.instructure.canvas'].asset_subtype AS tab,
        is_canvas(work.id) AND work_id ^@ 'enrollment:' AND canvas.user_id IS NOT NULL AS is_enrolment,
        contains(actor_id, 'blackboard.com/') AS is_blackboard,
        -- Blackboard may give the maximum only with the work.
        coalesce(
            share(number(made.scoreGiven), coalesce(nullif(number(made.maxScore), 0), number(work.maxScore))),
            share(number(made.resultScore), number(made.maxResultScore)),
            share(number(about.score), number(about.scorePossible))
        ) AS score
    FROM events
), whose AS (
    SELECT *, CASE
        WHEN verb = 'graded' THEN id_of(coalesce(about.assignee, about.user))
        WHEN is_enrolment THEN canvas.user_id
        -- A teacher or a tool may hand in for a student.
        WHEN verb = 'submitted' AND about.assignee IS NOT NULL THEN id_of(about.assignee)
        WHEN type_of(actor) IN ('person', '') THEN actor_id
    END AS person
    FROM typed
), judged AS (
    SELECT *, CASE
        WHEN is_broken THEN click('$NOT_JSON')
        WHEN verb IS NULL THEN click('not an event')
        WHEN person IS NULL OR person LIKE '%purl.imsglobal.org/caliper/Person' THEN click('$NOBODY')
        WHEN NOT is_plausible(time) THEN click('$NO_TIME')
        WHEN verb = 'graded' THEN CASE
            WHEN score IS NULL THEN click('$NOT_A_CLICK')
            WHEN about.isCourseGrade = 'true' THEN click('grade')
            WHEN about.assignable IS NULL OR work_type = 'assessmentitem' THEN click('$NOT_A_CLICK')
            ELSE click('mark', work_id, '', title)
        END
        WHEN is_enrolment THEN click(CASE
            WHEN canvas.type IS DISTINCT FROM 'StudentEnrollment' THEN '$NOT_STUDY'
            WHEN canvas.workflow_state IN ('deleted', 'inactive', 'rejected') THEN 'unenrol'
            WHEN canvas.workflow_state = 'active' THEN 'enrol'
            ELSE '$NOT_STUDY'
        END)
        WHEN actor.extensions['com.instructure.canvas'].real_user_id IS NOT NULL THEN click('made under "log in as"')
        WHEN verb = 'timedout' THEN click('$NOT_A_CLICK')
        WHEN verb = 'loggedin' AND kind <> 'ltievent' THEN click('login')
        WHEN verb = 'loggedout' THEN click(if(kind = 'ltievent', 'other', 'logout'))
        -- Canvas also sends a submission for each quiz and each graded discussion.
        WHEN canvas.submission_type IN ('online_quiz', 'discussion_topic') THEN click('$PART_OF_A_CLICK')
        WHEN work_type IN ('courseoffering', 'coursesection') OR (is_canvas(work.id) AND work_id ^@ 'course:')
            THEN click(CASE
            WHEN NOT is_opening(verb) THEN '$NOT_STUDY'
            WHEN coalesce(tab, 'home') = 'home' THEN 'course_view'
            WHEN tab = 'modules' THEN 'section_view'
            ELSE 'other'
        END)
        WHEN work_id IS NULL OR suffix(work_id, '/unknown/unknown') OR kind IN ('searchevent', 'sessionevent')
            OR work_type IN ('person', 'group', 'membership')
            OR (is_canvas(work.id) AND work_id SIMILAR TO '(account|enrollment|user|group|calendar_?[eE]vent):.*')
            THEN click(if(verb IN ('created', 'modified', 'deleted'), '$NOT_STUDY', 'other'))

        -- Blackboard's posts are what an event on the forum generates.
        WHEN type_of(made) = 'forumpost' THEN on_forum(CASE
            WHEN verb = 'created' THEN if(made.firstPost = 'true', 'thread_start', 'reply')
            WHEN verb = 'deleted' THEN if(made.firstPost = 'true', 'thread_delete', 'post_delete')
            ELSE 'post_edit'
        END, work,
            if(made.firstPost = 'true', coalesce(word(made.threadId), split_part(made.id, '/', -1)),
                split_part(made.id, '/', -1)),
            if(made.firstPost = 'true', NULL, word(made.threadId)))
        WHEN canvas.is_announcement = 'true' THEN click('$NOT_STUDY')
        WHEN work_type = 'message' OR (work_type = '' AND kind = 'messageevent') THEN on_forum(CASE
            WHEN verb IN ('posted', 'created') THEN 'reply'
            WHEN verb = 'modified' THEN 'post_edit'
            WHEN verb = 'deleted' THEN 'post_delete'
            ELSE 'page_view'
        END, thing(whole.isPartOf), work_id, key_of(whole))
        WHEN work_type = 'thread' OR (work_type = '' AND kind = 'threadevent') THEN on_forum(CASE
            WHEN verb IN ('posted', 'created') THEN 'thread_start'
            WHEN is_opening(verb) OR verb = 'markedasread' THEN 'thread_read'
            WHEN verb = 'deleted' THEN 'thread_delete'
            ELSE 'page_view'
        END, whole, work_id, NULL)

        WHEN module = 'wiki' THEN click(
            if(verb IN ('created', 'modified'), 'wiki_edit', if(is_opening(verb), 'view', 'page_view')),
            coalesce('wiki' || word(work.wikiId), work_id), module, coalesce(word(work.wikiName), title), work_id
        )
        WHEN work_type = 'assessmentitem' OR kind = 'assessmentitemevent' THEN click(
            if(verb IN ('completed', 'submitted'), 'quiz_answer', 'page_view'), coalesce(key_of(whole), work_id),
            'quiz', word(whole.name)
        )
        WHEN work_type = 'medialocation'
            THEN click(deed_of(verb, kind, module), coalesce(key_of(whole), work_id), 'video')
        -- Blackboard's word for handing in.
        WHEN verb = 'completed' AND module = 'assign' AND is_blackboard THEN click('submit', work_id, module, title)
        ELSE click(deed_of(verb, kind, module), work_id, module, title)
    END AS did
    FROM whose
), placed AS (
    SELECT *, on_shard(person) AS learner, CASE
        WHEN did.action IN ('login', 'logout') THEN ''
        WHEN course_id IS NOT NULL THEN on_shard(course_id)
        -- These two name the course of whatever is done in one.
        WHEN is_canvas(person) OR is_blackboard THEN ''
        ELSE own_course
    END AS course
    FROM judged
)
SELECT part, course, learner, time,
    CASE
        WHEN course <> '' OR contains(did.action, ' ') OR did.action IN ('login', 'logout') THEN did.action
        WHEN is_opening(verb) THEN 'other'
        ELSE '$NO_COURSE'
    END AS action,
    if(course = '', NULL, did.object) AS object, if(contains(did.action, ' '), NULL, did.module) AS module,
    did.title AS title, did.item AS item, did.parent AS parent,
    CASE WHEN class_type <> 'group' THEN coalesce(word(class.name), word(class.courseNumber)) END AS course_title,
    CASE WHEN person = actor_id THEN coalesce(
        word(actor.name), word(actor.extensions['com.instructure.canvas'].user_login),
        word(actor.extensions['bb:user.externalId'])
    ) END AS name,
    CASE
        WHEN is_enrolment AND canvas.type <> 'StudentEnrollment' THEN learner
        WHEN NOT regexp_matches(roles, '[#"]Learner') AND regexp_matches(
            roles, 'Instructor|TeachingAssistant|Administrator|ContentDeveloper|Manager|Mentor|Officer|Grader|Observer'
        ) THEN on_shard(coalesce(member, actor_id))
    END AS staff,
    CASE WHEN did.action = 'reply' THEN coalesce(local_id(id_of(about.replyTo)), word(made.parentId)) END AS answers,
    CASE WHEN did.action = 'quiz_answer' THEN work_id END AS question,
    CASE WHEN did.action = 'quiz_answer' THEN seconds_in(made.duration) END AS seconds,
    CASE WHEN did.action IN ('mark', 'grade') THEN score END AS score,
    -- The time that comes with a seek is where it lands.
    CASE WHEN did.action IN ('video_play', 'pause')
        THEN seconds_in(coalesce(target.currentTime, work.currentTime)) END AS position,
    CASE WHEN did.action = 'seek' THEN seconds_in(coalesce(target.currentTime, work.currentTime)) END AS jump_to,
    CASE WHEN did.action = 'video_play' THEN seconds_in(work.duration) END AS length,
    'caliper ' || coalesce(id, concat_ws(' ', person, time, verb, work_id)) AS content,
    id IS NULL AS may_recur
FROM placed;
