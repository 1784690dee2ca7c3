-- Each statement as the rules of its producer read it.

-- Text as Python writes it. The ids of stored events were made from that, and must not change.
CREATE MACRO quoted(v) AS CASE
    WHEN contains(v, '''') AND NOT contains(v, '"') THEN '"' || replace(v, '\', '\\') || '"'
    ELSE '''' || replace(replace(coalesce(v, ''), '\', '\\'), '''', '\''') || ''''
END;

CREATE VIEW clicks AS
WITH judged AS (
    SELECT *, moodle_event IS NOT NULL AS is_moodle, CASE
        WHEN is_broken THEN click('$NOT_JSON')
        WHEN NOT is_statement THEN click('not a statement')
        WHEN verb = 'voided' THEN click('$VOIDS')
        WHEN is_voided THEN click('$VOIDED')
        WHEN learner IS NULL THEN click('by a group, or by nobody')
        WHEN NOT is_plausible(time) THEN click('$NO_TIME')
        ELSE coalesce(by_moodle, by_edx, by_any)
    END AS did
    FROM by_moodle
)
SELECT part, learner, name, time, moodle_course, section_title,
    CASE
        WHEN is_moodle THEN coalesce(moodle_course, '')
        WHEN is_outside THEN ''
        ELSE coalesce(course.id, own_course)
    END AS course,
    CASE
        WHEN is_moodle THEN CASE WHEN course_page.type = 'course' THEN title_of(course_page.name) END
        WHEN NOT is_outside THEN title_of(course.name)
    END AS course_title,
    did.action AS action, did.object AS object, did.module AS module, did.title AS title, did.item AS item,
    did.parent AS parent,
    CASE WHEN did.action IS NULL THEN moodle_event END AS native_event,
    CASE
        WHEN did.action = 'answer' THEN split_part(target.id, 'id=', -1)
        WHEN did.action = 'quiz_answer' OR (did.action = 'quiz_submit' AND by_edx IS NOT NULL) THEN target.id
    END AS question,
    CASE
        WHEN did.action IN ('answer', 'quiz_answer') THEN coalesce(score, success)
        WHEN NOT is_moodle OR did.action = 'mark' OR moodle_event = '\mod_quiz\event\attempt_submitted' THEN score
    END AS score,
    CASE WHEN did.action = 'grade' THEN CASE
        WHEN verb = 'passed' THEN 1
        WHEN verb = 'failed' THEN 0
        ELSE coalesce(success, (extension(extensions, 'grade_classification') <> 'Fail')::INTEGER)
    END END AS passed,
    CASE WHEN did.action IN ('quiz_answer', 'video_play') THEN seconds_in(duration) END AS seconds,
    CASE WHEN did.action IN ('video_play', 'pause', 'seek', 'speed')
        THEN try_cast(coalesce(extension(extensions, 'time'), extension(extensions, 'time-from')) AS DOUBLE)
    END AS position,
    CASE WHEN did.action = 'seek' THEN try_cast(extension(extensions, 'time-to') AS DOUBLE) END AS jump_to,
    CASE WHEN did.action = 'video_play' THEN try_cast(extension(extensions, 'length') AS DOUBLE) END AS length,
    CASE WHEN did.action = 'speed' THEN try_cast(rtrim(extension(extensions, 'speed-to'), 'x') AS DOUBLE) END AS speed,
    -- Replies of the same type as threads share their addresses' numbering, and are deleted in the same words.
    CASE WHEN NOT is_moodle AND list_contains(threads(), target.type) AND parent_thread IS NULL
        THEN 'thread-' || did.item END AS post,
    CASE
        WHEN moodle_event
            SIMILAR TO '\\core\\event\\course_((module_)?(created|updated|deleted)|section_(created|updated))'
            THEN learner
        WHEN instructor <> learner THEN instructor
    END AS staff,
    'xapi ' || CASE did.action WHEN '$VOIDS' THEN lower(target.id) WHEN '$VOIDED' THEN id END AS voids,
    'xapi ' || coalesce(id, '(' || concat_ws(
        ', ', quoted(split_part(learner, '$ON_SITE', 1)), time, quoted(verb_id), quoted(target.id)
    ) || ')') AS content,
    id IS NULL AS may_recur
FROM judged;
