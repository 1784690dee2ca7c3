-- Statements from Moodle's logstore_xapi, which name the Moodle event behind them and use Moodle's addresses.

CREATE MACRO last_like(chain, pattern) AS list_filter(chain, lambda one: regexp_matches(one.id, pattern))[-1];

CREATE VIEW by_moodle AS
WITH chained AS (
    SELECT *, split_part(moodle_event, '\', -1) AS moodle_name,
        CASE WHEN moodle_event IS NOT NULL THEN list_concat([target], parents, groupings) END AS chain
    FROM by_openedx
), placed AS (
    SELECT *,
        last_like(chain, '/course/view\.php\?id=(1\d|[02-9])') AS course_page,  -- 1 is the site's front page
        last_like(chain, '/mod/\w+/view\.php\?id=\d') AS module_page,
        title_of(last_like(chain, '/mod/\w+/view\.php\?id=\d+$').name) AS module_title,
        title_of(first_of(chain, ['section']).name) AS section_title,
        array_to_string(list_transform(chain, lambda one: one.id), ' ') AS addresses
    FROM chained
), judged AS (
    SELECT *,
        on_site(captured(course_page.id, '\?id=(\d+)'), site_of(split_part(course_page.id, '/course/view.php', 1)))
            AS moodle_course,
        captured(addresses, '[?&]attempt=(\d+)') AS attempt,
        captured(addresses, '/discuss\.php\?d=(\d+)') AS discussion,
        CASE
            WHEN moodle_event IS NULL THEN NULL
            WHEN moodle_name = 'attempt_submitted' AND verb = 'answered' THEN 'answer'
            WHEN moodle_name = 'submission_graded' AND score IS NOT NULL THEN 'mark'
            WHEN moodle_name = 'course_module_completion_updated' AND verb = 'completed' THEN 'complete'
            -- Older versions of the plugin name whoever made the enrolment, and not whom it is for.
            WHEN verb = 'enrolled_onto_learning_plan' THEN '$NOT_STUDY'
            WHEN moodle_name = 'user_enrolment_created' THEN 'enrol'
            WHEN moodle_name = 'user_enrolment_deleted' THEN 'unenrol'
            -- The actor is the student even when it was a teacher who looked.
            WHEN moodle_name = 'attempt_reviewed' AND instructor <> learner THEN '$NOT_STUDY'
        END AS fact
    FROM placed
)
SELECT *, CASE WHEN moodle_event IS NOT NULL THEN click(
    if(fact IS NOT NULL AND moodle_course IS NULL, '$NOT_STUDY', fact),  -- NULL leaves it to moodle.py
    captured(module_page.id, '/view\.php\?id=(\d+)'), captured(module_page.id, '/mod/(\w+)/view'), module_title,
    CASE
        WHEN attempt IS NOT NULL THEN attempt
        WHEN discussion IS NOT NULL
            THEN if(contains(moodle_event, '\post_'), captured(addresses, '/discuss\.php\?d=\d+#p(\d+)'), discussion)
        WHEN contains(moodle_event, '\mod_wiki\') THEN split_part(target.id, '=', -1)
    END,
    CASE WHEN attempt IS NULL AND contains(moodle_event, '\post_') THEN discussion END
) END AS by_moodle
FROM judged;
