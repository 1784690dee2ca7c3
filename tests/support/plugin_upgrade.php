<?php
// Runs the plugin's db/upgrade.php from a version, with no Moodle, and prints the changes that it asks for as JSON.
// Standard input has the names of the fields of each table that exists.
const XMLDB_TYPE_INTEGER = 'int', XMLDB_TYPE_FLOAT = 'float', XMLDB_TYPE_CHAR = 'char', XMLDB_TYPE_TEXT = 'text';
const XMLDB_NOTNULL = true, XMLDB_SEQUENCE = true, XMLDB_KEY_PRIMARY = 'primary';
const XMLDB_INDEX_UNIQUE = true, XMLDB_INDEX_NOTUNIQUE = false;
set_error_handler(fn($level, $message, $file, $line) => throw new ErrorException($message, 0, $level, $file, $line));

class_alias(get_class(new class {
    public static function copy_at_the_end() {
    }
}), 'local_studylens\engine_config');

class xmldb_field {
    public function __construct(
        public $name, public $type, public $length = null, public $unsigned = null, public $notnull = null,
        public $sequence = null, public $default = null,
    ) {
    }
}

class xmldb_index {
    public function __construct(public $name, public $unique, public $fields) {
    }
}

class xmldb_table {
    public $fields = [], $indexes = [], $primary;

    public function __construct(public $name) {
    }

    public function add_field(...$arguments) {
        $this->fields[] = new xmldb_field(...$arguments);
    }

    public function add_index(...$arguments) {
        $this->indexes[] = new xmldb_index(...$arguments);
    }

    public function add_key($name, $type, $fields) {
        $this->$type = $fields;
    }
}

$DB = new class (json_decode(stream_get_contents(STDIN), true)) {
    public $changes = [];

    public function __construct(private $tables) {
    }

    public function get_manager() {
        return $this;
    }

    public function table_exists($table) {
        return isset($this->tables[$table->name]);
    }

    public function field_exists($table, $field) {
        return in_array($field->name, $this->tables[$table->name]);
    }

    public function create_table($table) {
        $this->tables[$table->name] = array_column($table->fields, 'name');
        $this->changes[] = ['create_table', $table];
    }

    public function add_field($table, $field) {
        $this->tables[$table->name][] = $field->name;
        $this->changes[] = ['add_field', $table->name, $field];
    }
};

// Settings are no part of the tables that these tests compare.
function get_config($plugin, $name) {
    return false;
}

function set_config($name, $value, $plugin) {
}

function upgrade_plugin_savepoint($result, $version, $type, $plugin) {
    $GLOBALS['DB']->changes[] = ['savepoint', $version];
}

require("$argv[1]/db/upgrade.php");
xmldb_local_studylens_upgrade((int) $argv[2]);
echo json_encode($DB->changes);
