-- The parts of an xAPI statement.

-- One site, however its address is spelt.
CREATE MACRO site_of(address) AS replace(split_part(lower(unslashed(address)), '://', -1), 'www.', '');

CREATE MACRO person(agent) AS CASE
    WHEN agent IS NULL OR agent.objectType = 'Group' THEN NULL
    ELSE coalesce(
        on_site(word(agent.account.name), site_of(agent.account.homePage)),
        nullif(regexp_replace(lower(word(agent.mbox)), '^mailto:', ''), ''), word(agent.mbox_sha1sum),
        word(agent.openid)
    )
END;

CREATE MACRO activity(found) AS {
    'id': word(found.id),
    'type': CASE
        WHEN found.definition.type <> '' THEN last_word(found.definition.type)
        WHEN found.definition.interactionType IS NOT NULL THEN 'cmi.interaction'
        ELSE ''
    END,
    'name': found.definition.name
};

-- Parents and groupings may be one activity or a list.
CREATE MACRO activities(found) AS list_transform(
    try(json_transform(
        CASE WHEN found ^@ '[' THEN found WHEN found ^@ '{' THEN '[' || found || ']' END,
        '[{"id": "VARCHAR", "definition": {"type": "VARCHAR", "name": "VARCHAR", "interactionType": "VARCHAR"}}]'
    )),
    lambda one: activity(one)
);

CREATE MACRO first_of(activities, types) AS
    list_filter(activities, lambda one: one.id IS NOT NULL AND list_contains(types, one.type))[1];

-- In the first of its languages.
CREATE MACRO title_of(name) AS CASE
    WHEN NOT name ^@ '{' THEN word(name)
    WHEN name ^@ '{"' THEN trim(try(json_extract_string(name, '$.*'))[1])
END;

CREATE MACRO text_after(json, key) AS CASE
    WHEN contains(json, key) THEN replace(split_part(split_part(split_part(json, key, 2), ',', 1), '}', 1), '"', '')
END;

-- A number or plain text among the extensions, by the last word of its address.
CREATE MACRO extension(extensions, name) AS coalesce(
    text_after(extensions, '/' || name || '":'), text_after(extensions, '#' || name || '":')
);

-- MongoDB exports a time as {"$date": ...}, around either text, milliseconds or {"$numberLong": milliseconds}.
CREATE MACRO moment(v) AS CASE
    WHEN v ^@ '{' THEN captured(v, '^\{"\$$date":(?:\{"\$$numberLong":)?"?([^"{}]+)"?\}')
    ELSE word(v)
END;

CREATE VIEW statements AS
WITH parsed AS (
    SELECT part, zone, own_course, text IS NULL AS is_broken, json_transform(text, '{
        "id": "VARCHAR", "timestamp": "VARCHAR", "@timestamp": "VARCHAR", "stored": "VARCHAR",
        "verb": {"id": "VARCHAR"},
        "actor": {
            "objectType": "VARCHAR", "name": "VARCHAR", "mbox": "VARCHAR", "mbox_sha1sum": "VARCHAR",
            "openid": "VARCHAR",
            "account": {"name": "VARCHAR", "homePage": "VARCHAR"}
        },
        "object": {"id": "VARCHAR", "definition": {"type": "VARCHAR", "name": "VARCHAR", "interactionType": "VARCHAR"}},
        "context": {
            "extensions": "VARCHAR", "contextActivities": {"parent": "VARCHAR", "grouping": "VARCHAR"},
            "instructor": {
                "objectType": "VARCHAR", "mbox": "VARCHAR", "mbox_sha1sum": "VARCHAR", "openid": "VARCHAR",
                "account": {"name": "VARCHAR", "homePage": "VARCHAR"}
            }
        },
        "result": {
            "success": "VARCHAR", "completion": "VARCHAR", "duration": "VARCHAR", "extensions": "VARCHAR",
            "score": {"raw": "VARCHAR", "min": "VARCHAR", "max": "VARCHAR", "scaled": "VARCHAR"}
        }
    }') AS s, json_transform(wrapper, '{
        "timestamp": "VARCHAR", "@timestamp": "VARCHAR", "stored": "VARCHAR", "created_at": "VARCHAR",
        "createdAt": "VARCHAR", "voided": "VARCHAR"
    }') AS w
    FROM records
), fields AS (
    SELECT part, zone, own_course, is_broken,
        s.actor IS NOT NULL AND s.verb IS NOT NULL AND s.object IS NOT NULL AS is_statement,
        lower(word(s.id)) AS id,
        -- Elasticsearch, under Ralph and others, calls it @timestamp.
        coalesce(
            moment(s.timestamp), moment(s['@timestamp']), moment(w.timestamp), moment(w['@timestamp']),
            moment(s.stored), moment(w.stored), moment(w.created_at), moment(w.createdAt)
        ) AS written_time,
        usual_time(written_time) AS stamp,
        w.voided = 'true' AS is_voided,  -- Learning Locker keeps such a statement, and flags its record
        person(s.actor) AS learner, word(s.actor.name) AS name, person(s.context.instructor) AS instructor,
        word(s.verb.id) AS verb_id, coalesce(last_word(s.verb.id), '') AS verb,
        activity(s.object) AS target,
        activities(s.context.contextActivities.parent) AS parents,
        activities(s.context.contextActivities.grouping) AS groupings,
        concat(s.result.extensions, s.context.extensions) AS extensions,
        CASE WHEN contains(s.context.extensions, '"event_name"') THEN
            replace(captured(s.context.extensions, '/info/?":\{.*"event_name":"([^"]*)"'), '\\', '\')
        END AS moodle_event,
        number(s.result.score.raw) AS raw, number(s.result.score.max) AS highest,
        coalesce(number(s.result.score.min), 0) AS lowest, number(s.result.score.scaled) AS scaled,
        CASE s.result.success WHEN 'true' THEN 1 WHEN 'false' THEN 0 END AS success,
        s.result.completion = 'true' AS is_complete, word(s.result.duration) AS duration
    FROM parsed
)
SELECT *, unix_time(stamp, zone) AS time,
    -- Raw scores come first: some producers scale from -1, and others from 0.
    coalesce(share(raw, highest, lowest := lowest), share(scaled, 1)) AS score
FROM fields;
