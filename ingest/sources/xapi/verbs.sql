-- What any producer's statement means, going by its verb and the type of its object.

CREATE MACRO deed_of(verb) AS CASE
    WHEN verb IN (
        'viewed', 'view', 'experienced', 'launched', 'accessed', 'access', 'opened', 'open', 'read', 'consumed',
        'navigated', 'resumed'
    ) THEN 'view'
    WHEN verb IN ('initialized', 'loaded') THEN '$PART_OF_A_CLICK'
    WHEN verb IN ('interacted', 'progressed', 'skipped', 'searched') THEN 'page_view'
    WHEN verb IN ('downloaded', 'download') THEN 'download'
    WHEN verb IN ('played', 'play', 'watched', 'watch', 'listened', 'listen') THEN 'video_play'
    WHEN verb IN ('paused', 'pause', 'stopped', 'terminated', 'suspended', 'exited', 'abandoned', 'closed') THEN 'pause'
    WHEN verb = 'seeked' THEN 'seek'
    WHEN verb IN ('attempted', 'started', 'start') THEN 'quiz_start'
    WHEN verb IN ('answered', 'responded', 'evaluated') THEN 'quiz_answer'
    WHEN verb = 'reviewed' THEN 'quiz_review'
    WHEN verb IN ('submitted', 'submit') THEN 'submit'
    WHEN verb IN ('saved', 'save') THEN 'draft'
    WHEN verb IN ('posted', 'post', 'created', 'create', 'asked') THEN 'thread_start'
    WHEN verb IN ('replied', 'commented') THEN 'reply'
    WHEN verb IN ('edited', 'updated', 'update') THEN 'post_edit'
    WHEN verb IN ('deleted', 'delete') THEN 'post_delete'
    WHEN verb IN ('login', 'loggedin', 'logged-in') THEN 'login'
    WHEN verb IN ('logout', 'loggedout', 'logged-out') THEN 'logout'
    WHEN verb IN ('registered', 'enrolled', 'joined', 'join') THEN 'enrol'
    WHEN verb IN ('unregistered', 'unenrolled', 'left', 'leave') THEN 'unenrol'
    WHEN verb IN ('completed', 'complete', 'passed', 'mastered', 'satisfied', 'finished') THEN 'complete'
    WHEN verb IN ('scored', 'failed', 'graded', 'earned') THEN 'mark'
    ELSE 'other'
END;

CREATE MACRO module_of(type) AS CASE
    WHEN type = 'video' THEN 'video'
    WHEN type IN ('assessment', 'quiz', 'exam', 'cmi.interaction', 'question') THEN 'quiz'
    WHEN type IN ('assignment', 'school-assignment', 'essay', 'homework') THEN 'assign'
    WHEN type IN ('forum', 'forum-topic', 'discussion', 'discussion-thread', 'forum-reply', 'comment') THEN 'forum'
    WHEN type IN ('wiki', 'wiki-page') THEN 'wiki'
    WHEN type IN ('book', 'e-book', 'chapter') THEN 'book'
    WHEN type IN ('link', 'webpage') THEN 'url'
    WHEN type IN ('file', 'document', 'resource', 'audio', 'media', 'image', 'slide-deck') THEN 'resource'
    WHEN type IN ('simulation', 'sco', 'game') THEN 'scorm'
END;

CREATE MACRO threads() AS ['discussion', 'discussion-thread', 'forum-topic'];
CREATE MACRO is_above_courses(type) AS type IN ('lms', 'site', 'application', 'source', 'category', 'program');

CREATE MACRO in_forum(deed, is_thread) AS CASE
    WHEN deed = 'view' THEN if(is_thread, 'thread_read', 'page_view')
    WHEN deed = 'post_delete' AND is_thread THEN 'thread_delete'
    WHEN deed = 'thread_start' AND NOT is_thread THEN 'reply'
    ELSE deed
END;

CREATE MACRO outside_forum(deed, module, is_inside) AS CASE
    WHEN deed IN ('thread_start', 'post_edit') AND module = 'wiki' THEN 'wiki_edit'
    WHEN deed IN ('thread_start', 'reply', 'post_edit', 'post_delete') AND module <> 'forum' THEN 'contribute'
    WHEN deed IN ('submit', 'complete') AND module = 'quiz' THEN 'quiz_submit'
    WHEN deed = 'quiz_start' AND module <> 'quiz' THEN 'view'
    WHEN deed IN ('enrol', 'unenrol') THEN 'other'
    WHEN deed = 'view' AND is_inside AND module <> 'wiki' THEN 'page_view'
    ELSE deed
END;

CREATE VIEW by_verb AS
WITH placed AS (
    SELECT *, deed_of(verb) AS deed,
        CASE WHEN target.type = 'course' THEN target ELSE coalesce(
            first_of(parents, ['course']), first_of(groupings, ['course']),
            list_filter(groupings, lambda one: one.id IS DISTINCT FROM target.id AND one.id IS NOT NULL
                AND NOT is_above_courses(one.type) AND NOT list_contains(threads(), one.type))[1]
        ) END AS course,
        list_contains(threads(), target.type) OR target.type IN ('forum-reply', 'comment') AS is_post,
        CASE WHEN module_of(target.type) = 'forum' THEN first_of(parents, threads()).id END AS parent_thread,
        CASE WHEN module_of(target.type) = 'forum'
            THEN nullif(first_of(groupings, threads()).id, target.id) END AS grouping_thread,
        -- The activity that the object is a part of.
        CASE
            WHEN module_of(target.type) = 'forum' AND target.type <> 'forum'
                THEN coalesce(first_of(parents, ['forum']), {'id': 'forum', 'type': 'forum', 'name': 'Forum'})
            WHEN target.type IN ('cmi.interaction', 'question', 'attempt', 'chapter', 'slide', 'wiki-page')
                THEN coalesce(
                list_filter(parents, lambda one: one.id IS NOT NULL AND one.type NOT IN ('course', 'section'))[1],
                target
            )
            ELSE target
        END AS whole
    FROM statements
), typed AS (
    SELECT *, coalesce(parent_thread, grouping_thread) AS thread, title_of(whole.name) AS title,
        deed IN ('login', 'logout') OR is_above_courses(target.type) AS is_outside,
        coalesce(
            module_of(whole.type), module_of(target.type),
            if(deed = 'video_play' OR contains(verb_id, '/video/'), 'video', '')
        ) AS module
    FROM placed
)
SELECT *, CASE
    WHEN deed = '$PART_OF_A_CLICK' THEN click(deed)
    WHEN is_outside THEN click(if(deed IN ('enrol', 'unenrol', 'complete', 'mark'), '$NOT_STUDY', deed))
    WHEN target.type = 'course' THEN click(CASE
        WHEN deed IN ('complete', 'mark') THEN 'grade'
        WHEN deed IN ('enrol', 'unenrol') THEN deed
        WHEN deed = 'view' THEN 'course_view'
        ELSE 'other'
    END)
    WHEN target.type = 'section' THEN click(if(deed = 'view', 'section_view', 'other'))
    -- The names of these are often their text.
    WHEN target.type IN ('message', 'chat-message', 'email', 'note', 'annotation') THEN click('other')
    WHEN target.id IS NULL THEN click(deed)
    WHEN NOT is_post THEN click(outside_forum(deed, module, whole.id <> target.id), whole.id, module, title,
        CASE WHEN module = 'wiki' AND deed IN ('thread_start', 'post_edit') THEN target.id END)
    WHEN thread IS NOT NULL THEN click(in_forum(deed, false), whole.id, module, title, target.id, thread)
    -- A reply that names only what it answers.
    WHEN deed = 'reply' AND list_contains(threads(), target.type)
        THEN click(deed, whole.id, module, title, NULL, target.id)
    WHEN list_contains(threads(), target.type) THEN click(in_forum(deed, true), whole.id, module, title, target.id)
    ELSE click(in_forum(deed, false), whole.id, module, title, if(deed IN ('reply', 'thread_start'), NULL, target.id))
END AS by_any
FROM typed;
