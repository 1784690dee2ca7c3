-- The parts of a Caliper event, with what Canvas and Blackboard put in their extensions.

-- An entity may be given whole, or by its address alone.
CREATE MACRO entity(v, shape) AS json_transform(
    CASE WHEN NOT v ^@ '{' THEN json_object('id', v)::VARCHAR WHEN json_valid(v) THEN v END, shape
);
CREATE MACRO id_of(v) AS CASE
    WHEN NOT v ^@ '{' THEN word(v) WHEN json_valid(v) THEN coalesce(word(v ->> 'id'), word(v ->> '@id'))
END;

-- Canvas gives one thing now by its local id, and now by a global one: its shard's number times 10^13, plus the local.
CREATE MACRO canvas_number(urn) AS try_cast(split_part(urn, ':', 5) AS BIGINT);
CREATE MACRO is_canvas(id) AS id ^@ 'urn:instructure:canvas:';
CREATE MACRO on_shard(id) AS CASE
    WHEN is_canvas(id) AND canvas_number(id) IS NOT NULL
        THEN on_site((canvas_number(id) % 10000000000000)::VARCHAR,
            nullif(canvas_number(id) // 10000000000000, 0)::VARCHAR)
    ELSE id
END;
CREATE MACRO local_id(id) AS CASE
    WHEN is_canvas(id) AND try_cast(split_part(id, ':', -1) AS BIGINT) IS NOT NULL
        THEN split_part(id, ':', -2) || ':' || try_cast(split_part(id, ':', -1) AS BIGINT) % 10000000000000
    ELSE id
END;

CREATE MACRO thing(v) AS entity(v, '{
    "id": "VARCHAR", "@id": "VARCHAR", "type": "VARCHAR", "@type": "VARCHAR", "name": "VARCHAR", "isPartOf": "VARCHAR",
    "maxScore": "VARCHAR", "duration": "VARCHAR", "currentTime": "VARCHAR", "wikiId": "VARCHAR", "wikiName": "VARCHAR",
    "extensions": {
        "bb:assessment.gradeableItemId": "VARCHAR",
        "com.instructure.canvas": {"asset_name": "VARCHAR", "asset_subtype": "VARCHAR"}
    }
}');
CREATE MACRO type_of(thing) AS coalesce(last_word(coalesce(thing.type, thing['@type'])), '');

-- Blackboard knows a test by one id when it is taken, and by its column in the gradebook when it is marked.
CREATE MACRO key_of(thing) AS coalesce(
    split_part(thing.id, '/assessments/', 1)
        || '/gradableItems/' || word(thing.extensions['bb:assessment.gradeableItemId']),
    local_id(coalesce(word(thing.id), word(thing['@id'])))
);

CREATE VIEW events AS
WITH parsed AS (
    SELECT part, zone, own_course, text IS NULL AS is_broken, json_transform(text, '{
        "id": "VARCHAR", "type": "VARCHAR", "@type": "VARCHAR", "action": "VARCHAR", "eventTime": "VARCHAR",
        "actor": "VARCHAR", "object": "VARCHAR", "target": "VARCHAR", "generated": "VARCHAR", "group": "VARCHAR",
        "membership": {"roles": "VARCHAR", "member": "VARCHAR", "organization": "VARCHAR"}
    }') AS e
    FROM records
), entities AS (
    SELECT part, zone, own_course, is_broken, lower(word(e.id)) AS id, type_of(e) AS kind,
        last_word(word(e.action)) AS verb, usual_time(word(e.eventTime)) AS stamp, e.membership.roles AS roles,
        id_of(e.membership.member) AS member, e.object AS object_text, thing(e.target) AS target,
        entity(e.actor, '{
            "id": "VARCHAR", "@id": "VARCHAR", "type": "VARCHAR", "@type": "VARCHAR", "name": "VARCHAR",
            "extensions": {
                "bb:user.externalId": "VARCHAR",
                "com.instructure.canvas": {"user_login": "VARCHAR", "real_user_id": "VARCHAR"}
            }
        }') AS actor,
        entity(coalesce(e.group, e.membership.organization), '{
            "id": "VARCHAR", "@id": "VARCHAR", "type": "VARCHAR", "@type": "VARCHAR", "name": "VARCHAR",
            "courseNumber": "VARCHAR", "subOrganizationOf": "VARCHAR"
        }') AS class,
        -- What an event says of its object besides the object itself.
        entity(e.object, '{
            "type": "VARCHAR", "@type": "VARCHAR", "id": "VARCHAR", "assignable": "VARCHAR", "assignee": "VARCHAR",
            "replyTo": "VARCHAR", "user": "VARCHAR", "isCourseGrade": "VARCHAR", "score": "VARCHAR",
            "scorePossible": "VARCHAR",
            "extensions": {"com.instructure.canvas": {
                "submission_type": "VARCHAR", "is_announcement": "VARCHAR", "type": "VARCHAR", "user_id": "VARCHAR",
                "user_name": "VARCHAR", "course_id": "VARCHAR", "workflow_state": "VARCHAR"
            }}
        }') AS about,
        entity(e.generated, '{
            "id": "VARCHAR", "type": "VARCHAR", "@type": "VARCHAR", "duration": "VARCHAR", "scoreGiven": "VARCHAR",
            "maxScore": "VARCHAR", "resultScore": "VARCHAR", "maxResultScore": "VARCHAR",
            "threadId": "VARCHAR", "parentId": "VARCHAR", "firstPost": "VARCHAR"
        }') AS made
    FROM parsed
), opened AS (
    SELECT *, unix_time(stamp, zone) AS time, about.extensions['com.instructure.canvas'] AS canvas,
        coalesce(word(actor.id), word(actor['@id'])) AS actor_id, type_of(class) AS class_type,
        coalesce(word(class.id), word(class['@id'])) AS class_id,
        -- An attempt stands for the work that it is an attempt at.
        thing(coalesce(about.assignable, object_text)) AS work
    FROM entities
)
SELECT *, type_of(work) AS work_type, key_of(work) AS work_id, thing(work.isPartOf) AS whole,
    CASE
        WHEN is_canvas(canvas.course_id) THEN canvas.course_id
        WHEN is_canvas(class_id) THEN CASE WHEN contains(class_id, ':course:') THEN class_id END
        WHEN class_type = 'group' THEN coalesce(id_of(class.subOrganizationOf), class_id)
        WHEN class_id IS NOT NULL THEN class_id
        WHEN type_of(work) IN ('courseoffering', 'coursesection') THEN work.id
    END AS course_id
FROM opened;
