-- What each line of a tracking log means.

-- Servers cut a request's data off at 512 characters, so it is often no JSON.
CREATE MACRO has_form(event) AS regexp_matches(event, '"POST":\s*\{\s*"');

-- The id that events give to a subsection which an address calls by its name alone.
CREATE MACRO subsection(course, name) AS CASE
    WHEN NOT contains(course, '-v1:') THEN 'i4x://' || regexp_replace(course, '/?[^/]*$', '') || '/sequential/' || name
    ELSE if(course ^@ 'ccx-v1:', 'ccx-block-v1:', 'block-v1:') || split_part(course, '-v1:', 2)
        || '+type@sequential+block@' || name
END;

-- Browsers give a video's name alone, and the mobile apps a longer form of it.
CREATE MACRO video_id(id) AS regexp_replace(id, '^(?:i4x-.*?-video-|i4x://.*/video/|.*\+type@video\+block@)', '');

CREATE MACRO on_video(action, data) AS click(
    action, coalesce(video_id(coalesce(word(data.module_id), word(data.id), word(data.code))), 'video'), 'video'
);
CREATE MACRO on_book(action, address) AS click(
    action, 'textbook-' || coalesce(captured(address, '/(?:pdf|html)?book/(\d+)'), '0'), 'book', 'Textbook'
);
CREATE MACRO on_forum(action, id, thread) AS click(action, 'discussion', 'forum', 'Discussion', id, thread);
CREATE MACRO on_wiki(action, page) AS click(action, 'wiki', 'wiki', 'Wiki', page);
CREATE MACRO wiki_page(inside) AS regexp_replace(inside[7:], '/_\w+(?:/.*)?$', '');
CREATE MACRO automatic() AS click('a request that a page makes by itself, or a redirect');

-- Requests for a page are most of a real log, and the only trace of wikis and books.
CREATE MACRO request_in_course(inside, course, event, moment) AS CASE
    WHEN inside IN ('/info', '/course') THEN click('course_view')
    WHEN inside IN ('/progress', '/dates', '/bookmarks') THEN click('other')
    WHEN inside = '/about' THEN click('view', 'about', 'page', 'About')
    WHEN inside = '/syllabus' THEN click('view', 'syllabus', 'page', 'Syllabus')
    WHEN inside SIMILAR TO '/courseware/[^/]+/[^/]+(/\d+)?'
        THEN click('view', subsection(course, split_part(inside, '/', 4)), 'page')
    WHEN inside ^@ '/xblock/' THEN CASE
        WHEN inside LIKE '/xblock/%+type@openassessment+block@%/handler/render_submission'
            THEN click('view', split_part(inside, '/', 3), 'assign')
        ELSE automatic()
    END
    WHEN inside SIMILAR TO '/(pdf|html)?book/\d+' THEN on_book('view', inside)
    WHEN inside SIMILAR TO '/(pdf|html)?book/\d+/.+' THEN on_book('page_view', inside)
    WHEN inside ^@ '/wiki/' THEN CASE
        WHEN NOT inside SIMILAR TO '/wiki/.*/_\w+(/.*)?' THEN on_wiki('view', wiki_page(inside))
        WHEN inside SIMILAR TO '.*/_(preview|plugin)(/.*)?' THEN automatic()
        WHEN inside SIMILAR TO '.*/_edit(/.*)?' AND has_form(event) THEN on_wiki('wiki_edit', wiki_page(inside))
        WHEN inside SIMILAR TO '.*/_create(/.*)?' AND has_form(event)
            THEN on_wiki('wiki_edit', wiki_page(inside) || '/new-' || moment)
        ELSE on_wiki('page_view', wiki_page(inside))
    END
    WHEN inside = '/discussion/forum' THEN on_forum('view', NULL, NULL)
    WHEN inside SIMILAR TO '/discussion/forum/[^/]+/threads/\w+'
        THEN on_forum('thread_read', split_part(inside, '/', 6), NULL)
    -- Before 2015 these requests were all that a post left.
    WHEN inside SIMILAR TO '/discussion/[^/]+/threads/create' THEN on_forum('thread_start', NULL, NULL)
    WHEN inside SIMILAR TO '/discussion/threads/\w+/reply' THEN on_forum('reply', NULL, split_part(inside, '/', 4))
    WHEN inside SIMILAR TO '/discussion/comments/\w+/reply' THEN on_forum('reply', NULL, NULL)
    WHEN inside SIMILAR TO '/discussion/threads/\w+/delete'
        THEN on_forum('thread_delete', split_part(inside, '/', 4), NULL)
    WHEN inside SIMILAR TO '/discussion/comments/\w+/delete'
        THEN on_forum('post_delete', split_part(inside, '/', 4), NULL)
    ELSE automatic()
END;

CREATE MACRO request(path) AS CASE
    WHEN path = '/logout' THEN click('logout')
    WHEN path = '/dashboard' OR path SIMILAR TO '/api/course_home/(v1/)?(progress|dates)/.*' THEN click('other')
    WHEN path SIMILAR TO '/api/course_home/(v1/)?outline/.*' THEN click('course_view')
    WHEN path SIMILAR TO '/xblock/[^/]+\+type@(vertical|sequential|html)\+block@[^/]+'
        THEN click('view', path[9:], 'page')
    ELSE automatic()
END;

CREATE MACRO named_event(name, source, data, block, title, page) AS CASE
    WHEN name IN ('play_video', 'edx.video.played') THEN on_video('video_play', data)
    WHEN name IN ('pause_video', 'edx.video.paused', 'stop_video', 'edx.video.stopped') THEN on_video('pause', data)
    WHEN name IN ('seek_video', 'edx.video.position.changed') THEN on_video('seek', data)
    WHEN name IN ('speed_change_video', 'edx.video.speed.changed') THEN on_video('speed', data)
    WHEN name = 'page_close' THEN click('pause')

    WHEN name IN ('seq_next', 'edx.ui.lms.sequence.next_selected') THEN click('next', word(data.id), 'page')
    WHEN name IN ('seq_prev', 'edx.ui.lms.sequence.previous_selected') THEN click('previous', word(data.id), 'page')
    WHEN name IN ('seq_goto', 'edx.ui.lms.sequence.tab_selected') THEN click('page_view', word(data.id), 'page')
    WHEN name IN ('edx.ui.lms.outline.selected', 'edx.ui.lms.jump_nav.selected', 'accordion') THEN click('section_view')
    WHEN name IN ('edx.ui.lms.link_clicked', 'edx.bookmark.added', 'edx.course.home.resume_course.clicked')
        THEN click('other')

    WHEN name IN ('problem_graded', 'problem_show', 'problem_save', 'problem_reset', 'edx.problem.completed',
        'complete_video')
        THEN click('$PART_OF_A_CLICK')
    WHEN name IN (
        'problem_check', 'save_problem_check', 'save_problem_success', 'showanswer', 'show_answer', 'reset_problem',
        'edx.problem.hint.demandhint_displayed'
    ) THEN CASE
        WHEN source = 'browser' OR block IS NULL THEN click('$PART_OF_A_CLICK')
        WHEN name LIKE '%check' THEN click('quiz_submit', block, 'quiz', title)
        WHEN name LIKE 'save%' THEN click('quiz_answer', block, 'quiz', title)
        WHEN name LIKE 'show%' THEN click('quiz_review', block, 'quiz', title)
        ELSE click('page_view', block, 'quiz', title)
    END
    WHEN name ^@ 'edx.forum.' THEN on_forum(CASE
        WHEN name = 'edx.forum.thread.created' THEN 'thread_start'
        WHEN name = 'edx.forum.thread.viewed' THEN 'thread_read'
        WHEN name = 'edx.forum.thread.deleted' THEN 'thread_delete'
        WHEN name IN ('edx.forum.response.created', 'edx.forum.comment.created') THEN 'reply'
        WHEN name IN ('edx.forum.response.deleted', 'edx.forum.comment.deleted') THEN 'post_delete'
        WHEN name IN ('edx.forum.thread.edited', 'edx.forum.response.edited', 'edx.forum.comment.edited')
            THEN 'post_edit'
        ELSE 'page_view'
    END, word(data.id), word(data.discussion.id))
    WHEN name = 'openassessmentblock.create_submission' THEN click('submit', block, 'assign', title)
    WHEN name = 'openassessmentblock.save_submission' THEN click('draft', block, 'assign', title)
    WHEN name IN ('openassessmentblock.peer_assess', 'openassessmentblock.self_assess')
        THEN click('contribute', block, 'assign', title)
    WHEN name LIKE 'edx.special_exam.%.attempt.started'
        THEN click('quiz_start', word(data.exam_content_id), 'page', word(data.exam_name))
    WHEN name LIKE 'edx.special_exam.%.attempt.submitted'
        THEN click('contribute', word(data.exam_content_id), 'page', word(data.exam_name))

    WHEN name = 'edx.course.enrollment.activated' THEN click('enrol')
    WHEN name = 'edx.course.enrollment.deactivated' THEN click('unenrol')
    WHEN name IN (
        'edx.course.grade.now_passed', 'edx.course.grade.passed.first_time', 'edx.course.grade.now_failed',
        'edx.grades.course.grade_calculated'
    ) THEN click('grade')
    WHEN name = 'edx.grades.problem.submitted' AND block IS NOT NULL
        AND share(number(data.weighted_earned), number(data.weighted_possible)) IS NOT NULL THEN click('mark', block)
    WHEN name = 'edx.completion.block_completion.changed' AND word(data.block_id) IS NOT NULL
        AND number(data.completion) = 1 THEN click('complete', video_id(word(data.block_id)))

    WHEN name = 'edx.bi.user.account.authenticated' THEN click('login')
    WHEN name SIMILAR TO 'edx\.bi\..*|edx\.grades\.problem\.submitted|edx\.completion\.block_completion\.changed'
        OR name SIMILAR TO '.*(load_video|\.(loaded|viewed|displayed|shown_automatically|scrolled|rendered))'
            THEN click('$NOT_A_CLICK')
    WHEN name = 'book' OR name ^@ 'textbook.' THEN on_book('page_view', page)
    WHEN source IN ('browser', 'mobile') THEN click('other')
    ELSE click('$NOT_A_CLICK')
END;

CREATE VIEW clicks AS
WITH judged AS (
    SELECT *, CASE
        WHEN is_broken THEN click('$NOT_JSON')
        WHEN coalesce(user_id, username, whole(data.user_id), word(data.username)) IS NULL THEN click('$NOBODY')
        WHEN NOT is_plausible(time) THEN click('$NO_TIME')
        WHEN inside IS NOT NULL THEN request_in_course(inside, course, event, time)
        WHEN path IS NOT NULL THEN request(path)
        ELSE named_event(name, source, data, block, title, page)
    END AS did
    FROM lines
), placed AS (
    SELECT * REPLACE (if(path IN ('/logout', '/dashboard') OR did.action = 'login', '', course) AS course),
        did.action AS action,
        -- Staff or a background task may cause these, and so the learner is the one named in the data.
        coalesce(CASE WHEN did.action IN ('enrol', 'unenrol', 'grade', 'mark', 'complete')
            THEN coalesce(whole(data.user_id), word(data.username))
        END, user_id, username) AS learner
    FROM judged
)
SELECT part, course, learner, time, user_id, username,
    CASE
        WHEN learner IS NULL AND NOT is_broken THEN '$NOBODY'
        WHEN course = '' AND action NOT IN ('other', 'login', 'logout') AND NOT contains(action, ' ') THEN '$NO_COURSE'
        ELSE action
    END AS action,
    did.object AS object, if(learner IS NULL, NULL, did.module) AS module, did.title AS title, did.item AS item,
    did.parent AS parent,
    CASE WHEN did.module = 'forum' THEN word(data.response.id) END AS answers,
    CASE WHEN action = 'quiz_submit' THEN block END AS question,
    CASE
        WHEN action = 'quiz_submit' THEN share(number(data.grade), number(data.max_grade))
        WHEN action = 'mark' THEN share(number(data.weighted_earned), number(data.weighted_possible))
        WHEN name = 'edx.grades.course.grade_calculated' THEN share(number(data.percent_grade), 1)
    END AS score,
    CASE
        WHEN name = 'edx.grades.course.grade_calculated' THEN coalesce(data.letter_grade, '') <> ''
        WHEN action = 'grade' THEN name <> 'edx.course.grade.now_failed'
    END AS passed,
    CASE WHEN did.module = 'video'
        THEN coalesce(number(data.old_time), number(data.currentTime), number(data.current_time))
    END AS position,
    number(data.new_time) AS jump_to, number(data.duration) AS length,
    CASE WHEN did.module = 'video' THEN number(data.new_speed) END AS speed,
    did.module = 'forum' AND path IS NOT NULL AND action <> 'view' AS echo,
    action = 'wiki_edit' OR (did.module = 'assign' AND path IS NULL) AS redirects,
    CASE WHEN
        inside ^@ '/instructor/api/' OR (inside ^@ '/masquerade' AND has_form(event))
        OR (name ^@ 'edx.instructor.' AND source NOT IN ('browser', 'mobile'))
        OR (did.module = 'forum' AND regexp_matches(
            concat(data.user_course_roles, data.user_forums_roles),
            '"(staff|instructor|limited_staff|Administrator|Moderator)"'
        ))
    THEN learner END AS staff,
    concat_ws(' ', 'edx', course, learner, time, name, coalesce(did.object, 'None'), coalesce(did.item, 'None'))
        AS content,
    time = floor(time) AS may_recur  -- two clicks never share a microsecond
FROM placed;
