; A declaration is a chain of messages: the word for its kind, perhaps after flags, and then its name.

(unary_send
  [(identifier) @context (unary_send selector: (identifier) @context)]
  selector: (identifier) @name
  (#any-of? @context "class" "struct" "union" "enum" "namespace" "template" "function" "method" "field")) @item

(keyword_send
  .
  [(identifier) @context (unary_send selector: (identifier) @context)]
  .
  (keyword) @name
  (#any-of? @context "function" "method")) @item
