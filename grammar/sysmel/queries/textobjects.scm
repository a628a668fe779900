(assignment ":=" (block) @function.inside) @function.around
(parameter) @parameter.inside
(comment) @comment.inside
(comment)+ @comment.around
