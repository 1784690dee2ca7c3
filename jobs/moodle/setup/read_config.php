<?php
// Prints what the set-up needs of a Moodle's configuration, as JSON between two record separators.
// It stops Moodle before the database and the caches are opened, so it changes nothing.

define('CLI_SCRIPT', true);
define('ABORT_AFTER_CONFIG', true);
define('CACHE_DISABLE_ALL', true);
define('IGNORE_COMPONENT_CACHE', true);

// At shutdown, since Moodle exits early for a user who cannot write to its data directory.
register_shutdown_function(function () {
    global $CFG, $studylensversions;
    $wanted = ['dbtype', 'dbhost', 'dbname', 'dbuser', 'dbpass', 'dboptions', 'prefix', 'dataroot', 'wwwroot', 'admin'];
    $error = error_get_last();
    $fatal = $error && $error['type'] & (E_ERROR | E_PARSE | E_COMPILE_ERROR);
    echo "\x1e", json_encode([
        'config' => (object) array_intersect_key((array) $CFG, array_flip($wanted)),
        'ini' => [
            'socket' => ini_get('mysqli.default_socket'),
            'port' => ini_get('mysqli.default_port'),
            'cafile' => ini_get('openssl.cafile'),
        ],
        'versions' => $studylensversions,
        // Not the message, which can quote the line that holds the password.
        'failed' => $fatal ? "line {$error['line']} of {$error['file']}" : null,
    ], JSON_INVALID_UTF8_SUBSTITUTE | JSON_PARTIAL_OUTPUT_ON_ERROR), "\x1e";
});

require($argv[1]);
$studylensversions = core_component::get_all_versions();
