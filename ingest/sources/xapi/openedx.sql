-- Open edX's event-routing-backends, as in Aspects, makes a statement of each line of the tracking log. These rules
-- make them count as those lines do. Where they give NULL, the rules for any producer are right.

CREATE MACRO edx_problem(verb, target, parents, score, title) AS CASE
    WHEN verb = 'asked' THEN click(
        if(target.type = 'solution', 'quiz_review', 'page_view'),
        regexp_replace(target.id, '/(?:answer|hint/\d+)$', ''), 'quiz'
    )
    -- One click on Submit is sent by the browser, by the grader, and by the server for the problem and for each part.
    WHEN verb = 'attempted' AND score IS NOT NULL THEN click('mark', target.id, 'quiz')
    WHEN verb = 'evaluated' AND first_of(parents, ['cmi.interaction']) IS NULL
        THEN click('quiz_submit', target.id, 'quiz', title)
    WHEN verb IN ('attempted', 'evaluated', 'completed') THEN click('$PART_OF_A_CLICK')
END;

CREATE MACRO edx_forum(verb, id, thread) AS CASE
    -- A thread that is viewed has the address of a comment.
    WHEN verb = 'viewed' THEN click('thread_read', 'forum', 'forum', 'Forum', replace(id, '/comments/', '/threads/'))
    WHEN verb IN ('voted', 'reported', 'unreported') THEN click('page_view', 'forum', 'forum', 'Forum', id)
    WHEN contains(id, '/comments/') THEN click(in_forum(deed_of(verb), false), 'forum', 'forum', 'Forum', id, thread)
END;

CREATE VIEW by_openedx AS
SELECT *, CASE
    WHEN contains(target.id, '/api/discussion/v1/') THEN edx_forum(verb, target.id, thread)
    WHEN NOT coalesce(contains(target.id, '+type@') OR contains(extensions, '"event-routing-backends@'), false)
        THEN NULL
    WHEN verb = 'progressed' THEN if(is_complete, click('complete', target.id), click('$NOT_A_CLICK'))
    WHEN target.type IN ('cmi.interaction', 'question', 'solution', 'supplemental-info')
        THEN edx_problem(verb, target, parents, score, title)
    WHEN verb = 'earned' AND target.type <> 'course' THEN click('$NOT_A_CLICK')  -- the sum of a subsection's marks
    WHEN verb = 'navigated' THEN CASE
        WHEN target.type = 'link' THEN click('other')
        WHEN target.type = 'module' THEN click('section_view')
        ELSE click(CASE extension(extensions, 'ending-point')
            WHEN 'next unit' THEN 'next' WHEN 'previous unit' THEN 'previous' ELSE 'page_view'
        END, target.id, 'page')
    END
    WHEN verb = 'interacted' AND target.type = 'video'
        THEN if(contains(extensions, '/speed-to"'), click('speed', target.id, 'video'), click('other'))
    WHEN suffix(target.type, '-assessment')
        THEN click(if(verb = 'initialized', 'quiz_start', 'contribute'), target.id, 'page', title)
END AS by_edx
FROM by_verb;
