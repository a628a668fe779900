; Where two patterns capture one node, the later one wins.

(identifier) @variable
((identifier) @type (#match? @type "^[A-Z]"))
(unary_send selector: (identifier) @function.method)
(message . (identifier) @function.method .)
(application callee: (identifier) @function)
(parameter name: (identifier) @variable.parameter)
[(keyword) (keywords)] @function.method

; The language reserves no word. These are the bindings that play the part of keywords.
((identifier) @keyword
  (#any-of? @keyword
    "let" "function" "method" "field" "global" "threadLocal" "template" "macro" "class" "struct" "union" "enum"
    "namespace" "public" "private" "protected" "mutable" "pure" "eager" "inline" "virtual" "abstract" "override"
    "final" "readonly" "externC" "break" "continue"))
((keyword) @keyword
  (#any-of? @keyword
    "if:" "then:" "else:" "while:" "do:" "continueWith:" "return:" "switch:" "withCases:" "definition:" "extend:"))
((identifier) @variable.builtin (#any-of? @variable.builtin "self" "super"))
((identifier) @constant.builtin (#any-of? @constant.builtin "nil" "true" "false" "void"))

[(integer) (float)] @number
[(string) (character)] @string
(symbol) @string.special.symbol
(literal_array [(identifier) (keyword) (keywords)] @string.special.symbol)
(nested_array [(identifier) (keyword) (keywords)] @string.special.symbol)
(entry . (keyword) @string.special.symbol)
(pragma . [(identifier) (keyword)] @attribute)
[(comment) (shebang)] @comment

[(operator) ":=" "::"] @operator
["`'" "``" "`," "`@"] @punctuation.special
["(" ")" "[" "]" "{" "}" "#(" "#[" "#{" "<" ">"] @punctuation.bracket
["." "," ";" ":" "|" (ellipsis)] @punctuation.delimiter
(unexpected) @error
