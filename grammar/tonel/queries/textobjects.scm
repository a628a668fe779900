(method (body) @function.inside) @function.around
(definition) @class.around
(parameter) @parameter.inside
(comment) @comment.inside @comment.around
