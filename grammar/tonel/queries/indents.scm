; Each editor passes over the other's captures.

[(body) (block) (map) (list) (parenthesized) (brace_array) (literal_array)] @indent @indent.begin
["}" ")" "]"] @outdent @indent.branch @indent.end
