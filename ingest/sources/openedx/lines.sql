-- The lines of a tracking log, in any of its three layouts.

CREATE MACRO unquoted(address) AS CASE
    WHEN contains(address, '%') THEN coalesce(try(url_decode(address)), address) ELSE address
END;

-- A log that went through a data frame has 7.0 for 7.
CREATE MACRO whole(v) AS CASE WHEN suffix(v, '.0') THEN v[:-3] ELSE word(v) END;

CREATE MACRO course_in(address) AS coalesce(
    'ccx-v1:' || captured(address, 'ccx(?:-block)?-v1:([^/+?&]+\+[^/+?&]+\+[^/+?&]+(?:\+ccx@\d+)?)'),
    'course-v1:' || captured(address, '(?:course|block)-v1:([^/+?&]+\+[^/+?&]+\+[^/+?&]+(?:\+ccx@\d+)?)'),
    CASE WHEN NOT contains(address, '/api/') THEN captured(address, '/courses/([^/:?]+/[^/?]+/[^/?]+)') END
);

CREATE VIEW lines AS
WITH parsed AS (
    SELECT part, text IS NULL AS is_broken, json_transform(text, '{
        "name": "VARCHAR", "event_type": "VARCHAR", "time": "VARCHAR", "timestamp": "VARCHAR", "event": "VARCHAR",
        "data": "VARCHAR", "event_source": "VARCHAR", "page": "VARCHAR", "username": "VARCHAR",
        "context": {
            "course_id": "VARCHAR", "user_id": "VARCHAR", "username": "VARCHAR", "event_source": "VARCHAR",
            "page": "VARCHAR", "module": {"usage_key": "VARCHAR", "display_name": "VARCHAR"}
        }
    }') AS line
    FROM records
), fields AS (
    SELECT part, is_broken,
        coalesce(word(line.name), word(line.event_type), '') AS called,  -- the event's name, or the path requested
        coalesce(line.event, line.data) AS event,  -- browsers send JSON inside a string, which comes to the same here
        usual_time(coalesce(word(line.time), word(line.timestamp))) AS stamp,
        coalesce(word(line.event_source), word(line.context.event_source), '') AS source,  -- browser, mobile or server
        coalesce(word(line.page), word(line.context.page), '') AS page,
        whole(line.context.user_id) AS user_id,
        coalesce(word(line.username), word(line.context.username)) AS username,
        word(line.context.course_id) AS course_id,
        word(line.context.module.usage_key) AS usage_key,
        word(line.context.module.display_name) AS title
    FROM parsed
), opened AS (
    SELECT *, unix_time(stamp, 'UTC') AS time,
        CASE WHEN called ^@ '/' THEN unquoted(called) ELSE called END AS name,
        json_transform(CASE WHEN called ^@ '/' THEN NULL WHEN json_valid(event) THEN event END, '{
            "course_id": "VARCHAR", "user_id": "VARCHAR", "username": "VARCHAR", "id": "VARCHAR", "code": "VARCHAR",
            "module_id": "VARCHAR", "problem_id": "VARCHAR", "block_id": "VARCHAR", "completion": "VARCHAR",
            "old_time": "VARCHAR", "currentTime": "VARCHAR", "current_time": "VARCHAR", "new_time": "VARCHAR",
            "new_speed": "VARCHAR", "duration": "VARCHAR", "grade": "VARCHAR", "max_grade": "VARCHAR",
            "percent_grade": "VARCHAR", "letter_grade": "VARCHAR", "weighted_earned": "VARCHAR",
            "weighted_possible": "VARCHAR", "exam_content_id": "VARCHAR", "exam_name": "VARCHAR",
            "discussion": {"id": "VARCHAR"}, "response": {"id": "VARCHAR"},
            "user_course_roles": "VARCHAR", "user_forums_roles": "VARCHAR"
        }') AS data,
        CASE WHEN called ^@ '/' THEN rtrim(split_part(unquoted(called), '?', 1), '/') END AS path
    FROM fields
)
SELECT *,
    coalesce(word(data.course_id), course_id, course_in(name), course_in(unquoted(page)), '') AS course,
    coalesce(word(data.problem_id), word(data.module_id), usage_key) AS block,
    -- The part of a path that follows its course.
    CASE
        WHEN path IS NULL OR NOT path ^@ '/courses/' THEN NULL
        WHEN regexp_matches(path, '^/courses/([^/]+-v1:[^/]+|[^/:]+/[^/]+/[^/]+)')
            THEN regexp_replace(path, '^/courses/(?:[^/]+-v1:[^/]+|[^/:]+/[^/]+/[^/]+)', '')
    END AS inside
FROM opened;
