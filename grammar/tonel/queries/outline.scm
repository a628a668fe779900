(method class: (identifier) @context (pattern) @name) @item
