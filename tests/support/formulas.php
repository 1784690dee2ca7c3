<?php
// Works out the formulas on standard input with the plugin's own class and no Moodle, and prints their values as JSON.
set_error_handler(fn($level, $message, $file, $line) => throw new ErrorException($message, 0, $level, $file, $line));
require("$argv[1]/classes/formula.php");
[$formulas, $names] = json_decode(stream_get_contents(STDIN), true);
echo json_encode(array_map((new local_studylens\formula(fn($name) => $names[$name], []))->value(...), $formulas));
