; Where two patterns capture one node, the later one wins.

(identifier) @variable
((identifier) @type (#match? @type "^[A-Z]"))
(definition kind: (identifier) @keyword)
(method side: (identifier) @keyword)
(unary_send selector: (identifier) @function.method)
(message . (identifier) @function.method .)
(keyword) @function.method
(parameter (identifier) @variable.parameter)
((identifier) @variable.builtin (#any-of? @variable.builtin "self" "super" "thisContext"))

(number) @number
[(string) (character) (ston_string)] @string
[(symbol) (ston_symbol) (keywords)] @string.special.symbol
(pair key: (_) @property)
(literal_array (identifier) @string.special.symbol)
(nested_array (identifier) @string.special.symbol)
((identifier) @constant.builtin (#any-of? @constant.builtin "nil" "true" "false"))
(pragma . (identifier) @attribute)
(pragma (keyword) @attribute)
(comment) @comment

[(operator) ":=" ">>"] @operator
(pattern [(identifier) (keyword) (operator)] @function)
"^" @keyword
["(" ")" "[" "]" "{" "}" "#(" "#[" "<" ">"] @punctuation.bracket
["." "," ";" ":" "|"] @punctuation.delimiter
(unexpected) @error
