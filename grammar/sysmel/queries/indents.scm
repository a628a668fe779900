; Each editor passes over the other's captures.

[(block) (dictionary) (parenthesized) (application) (literal_array) (byte_array)] @indent @indent.begin
["}" ")" "]"] @outdent @indent.branch @indent.end
