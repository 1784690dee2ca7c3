-- What the rules of every source are written with. No field of a log can be trusted to have its type, so all are read
-- as text, and each of these gives NULL for what it cannot use.

CREATE MACRO word(v) AS CASE
    WHEN v IS NULL OR v = '' OR v ^@ '{' OR v ^@ '[' THEN NULL
    WHEN v < '!' OR suffix(v, ' ') THEN nullif(trim(v, E' \t\r\n'), '')
    ELSE v
END;

-- Trimming is slow, and seldom needed.
CREATE MACRO unslashed(v) AS CASE WHEN suffix(v, '/') OR suffix(v, ' ') THEN rtrim(v, '/ ') ELSE v END;

-- The end of an address, which is all that the many vocabularies agree on.
CREATE MACRO last_word(address) AS lower(regexp_extract(unslashed(address), '[^/#]*$'));

CREATE MACRO captured(v, pattern) AS nullif(regexp_extract(v, pattern, 1), '');

CREATE MACRO number(v) AS CASE
    WHEN v IS NULL THEN NULL
    WHEN abs(try_cast(replace(v, ',', '.') AS DOUBLE)) < 1e18 THEN try_cast(replace(v, ',', '.') AS DOUBLE)
END;

CREATE MACRO amount(v) AS CASE WHEN v <> '' THEN CASE WHEN number(v) >= 0 THEN number(v) END END;

CREATE MACRO share(score, highest, lowest := 0) AS CASE
    WHEN score IS NOT NULL AND highest > lowest THEN least(1, greatest(0, (score - lowest) / (highest - lowest)))
END;

-- Of an ISO 8601 duration, such as PT1M30S.
CREATE MACRO duration_part(v, pattern) AS coalesce(try_cast(regexp_extract(v, pattern, 1) AS DOUBLE), 0);
CREATE MACRO seconds_in(v) AS CASE
    WHEN v SIMILAR TO 'P([\d.]+D)?(T([\d.]+H)?([\d.]+M)?([\d.]+S)?)?' AND v NOT IN ('P', 'PT')
    THEN 86400 * duration_part(v, '([\d.]+)D') + 3600 * duration_part(v, '([\d.]+)H')
    + 60 * duration_part(v, '([\d.]+)M') + duration_part(v, '([\d.]+)S')
END;

-- Any spelling of ISO 8601 in the usual one, which is the only one that DuckDB reads.
CREATE MACRO usual_time(v) AS CASE
    WHEN v IS NULL THEN NULL
    WHEN v SIMILAR TO '\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d(:?\d\d)?)?)?' THEN v
    WHEN v SIMILAR TO '\d{8}' THEN regexp_replace(v, '(....)(..)(..)', '\1-\2-\3')
    WHEN v SIMILAR TO '(?i)(\d{4}-\d\d-\d\d[T_ ]|\d{8}T?)\d\d:?\d\d:?\d\d([.,]\d+)? ?(Z|[+-]\d\d(:?\d\d)?)?'
        THEN regexp_replace(
        replace(upper(v), ',', '.'), '(....)-?(..)-?(..)[T_ ]?(..):?(..):?(..)([.\d]*) ?', '\1-\2-\3T\4:\5:\6\7')
    WHEN v SIMILAR TO '\d{9,19}(\.\d*)?' THEN v
END;

-- When clocks go back an hour comes twice, and a time without an offset is taken for the first.
CREATE MACRO from_local(clock, zone) AS CASE
    WHEN zone = 'UTC' THEN epoch_us(clock)
    ELSE least(epoch_us(timezone(zone, clock)), epoch_us(timezone(zone, clock - INTERVAL 1 HOUR)) + 3600000000)
END;

-- From what usual_time gives: ISO 8601, or Unix time in seconds or thousandths, millionths or billionths of them.
CREATE MACRO unix_time(v, zone) AS CASE
    WHEN NOT contains(v, '-') THEN CASE
        WHEN v::DOUBLE <= $NEVER THEN v::DOUBLE
        WHEN v::DOUBLE / 1000 <= $NEVER THEN v::DOUBLE / 1000
        WHEN v::DOUBLE / 1000 / 1000 <= $NEVER THEN v::DOUBLE / 1000 / 1000
        ELSE v::DOUBLE / 1000 / 1000 / 1000
    END
    WHEN suffix(v, 'Z') OR contains(v, '+') OR v LIKE '%:%-%' THEN epoch_us(try_cast(v AS TIMESTAMPTZ)) / 1000000
    ELSE from_local(try_cast(v AS TIMESTAMP), zone) / 1000000
END;

CREATE MACRO is_plausible(v) AS coalesce(v >= 631152000 AND v < $NEVER, false);  -- from 1990

-- An id that is unique only within its site, for sites.py to settle.
CREATE MACRO on_site(id, site) AS id || '$ON_SITE' || coalesce(site, '');

-- What a rule makes of a line. `action` may be the reason for leaving it out. An object is listed in its course only
-- if it has a `module`, which is '' where this line does not tell.
CREATE MACRO click(action, object := NULL, module := NULL, title := NULL, item := NULL, parent := NULL) AS {
    'action': action::VARCHAR, 'object': object::VARCHAR, 'module': module::VARCHAR, 'title': title::VARCHAR,
    'item': item::VARCHAR, 'parent': parent::VARCHAR
};
