-- From the fields that a mapping has `given` each row to its click. A field that is not known is '' or NULL.

WITH stamped AS (
    SELECT *, usual_time(time) AS stamp,
        usual_time(if(length(deadline) = 10 AND deadline LIKE '%-%', deadline || 'T23:59:59', deadline)) AS due_stamp,
        status ^@ '3' AND status <> '304' AS is_moved,
        if(action IN ('login', 'logout'), '', coalesce(nullif(course, ''), $course)) AS course_id
    FROM given
), parsed AS (
    SELECT *, unix_time(stamp, $zone) AS exact_time, unix_time(due_stamp, $zone) AS due FROM stamped
), timed AS (
    SELECT *, if(is_plausible(exact_time), exact_time, spelt_time) AS moment FROM parsed
), judged AS (
    SELECT *, CASE
        WHEN is_broken THEN 'not in the log''s format'
        WHEN status >= '400' OR (status <> '' AND method IN ('HEAD', 'OPTIONS'))
            THEN 'a request that failed or only asked'
        WHEN action = 'skip' THEN 'skipped by a rule'
        WHEN learner IS NULL THEN '$NOBODY'
        WHEN action IS NULL THEN 'no rule fits it'
        WHEN is_moved AND action IN ('view', 'page_view', 'course_view', 'section_view', 'thread_read')
            THEN 'a redirect'
        WHEN NOT is_plausible(moment) THEN '$NO_TIME'
        WHEN course_id = '' AND action NOT IN ('login', 'logout', 'other') THEN '$NO_COURSE'
    END AS left_out,
        action IN ('reply', 'post_edit', 'post_delete') AS is_post,
        action = 'message' AND recipient <> '' AND NOT $private AS is_private,
        action IN ('mark', 'quiz_answer', 'quiz_submit', 'submit') AND score <> '' AS is_scored
    FROM timed
)
SELECT part, course_id AS course, learner, moment AS time, coalesce(left_out, action) AS action,
    left_out IS NULL AS is_click, is_private, is_moved AS redirects,
    coalesce(nullif(object, ''), CASE WHEN kind <> '' THEN split_part(kind, ',', 1) END, implied) AS object,
    kind, implied, nullif(title, '') AS object_title, CASE WHEN is_plausible(due) THEN due END AS due,
    CASE WHEN left_out IS NULL THEN nullif(name, '') END AS name,
    CASE WHEN left_out IS NULL AND is_staff THEN learner END AS staff,
    CASE
        WHEN action IN ('thread_start', 'thread_read', 'thread_delete')
            THEN coalesce(nullif(thread, ''), nullif(post, ''))
        WHEN is_post THEN nullif(post, '')
        WHEN action = 'wiki_edit' THEN coalesce(nullif(page, ''), nullif(object, ''))
    END AS item,
    CASE
        WHEN is_post THEN nullif(thread, '')
        WHEN action = 'message' AND is_private IS NOT TRUE THEN nullif(conversation, '')
    END AS parent,
    CASE WHEN is_post THEN nullif(reply_to, '') END AS answers,
    CASE WHEN action = 'message' AND NOT is_private THEN nullif(recipient, '') END AS recipient,
    amount(seconds) AS seconds, amount(position) AS position, amount(jump_to) AS jump_to, amount(length) AS length,
    CASE WHEN is_scored THEN share(number(score), coalesce(number(max_score), 1)) END AS score,
    CASE WHEN is_scored AND number(max_score) IS NULL AND number(score) > 1 THEN number(score) END AS unscaled_score,
    CASE WHEN is_scored THEN nullif(question, '') END AS question,
    concat_ws(' ', 'mapped', course_id, learner, moment, coalesce(nullif(id, ''), content)) AS content,
    coalesce(id, '') = '' AS may_recur
FROM judged
