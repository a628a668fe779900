/**
 * @file The grammar of Sysmel.
 *
 * Invariant: the text is cut into tokens by longest match alone, whatever the parser expects, and a token that does
 * not fit becomes an `unexpected` node. So errors have exact positions, and tree-sitter's own recovery, which can take
 * quadratic time, runs only at the end of a file.
 */

/// <reference types="tree-sitter-cli/dsl" />
// @ts-check

const WORD = /[A-Za-z_][A-Za-z0-9_]*/;
const OPERATOR_CHARACTERS = /[-+/\\*~<>=@%|&?!^]+/;
const IDENTIFIER = seq(WORD, repeat(seq('::', WORD)));
const KEYWORD = seq(IDENTIFIER, ':');
const KEYWORDS = seq(KEYWORD, repeat1(seq(WORD, ':')));
const OPERATOR = seq(optional(seq(IDENTIFIER, '::')), OPERATOR_CHARACTERS);
const INTEGER = /[+-]?[0-9][0-9_]*([rR][0-9A-Za-z_]*)?/;
const FLOAT = /[+-]?[0-9][0-9_]*\.[0-9][0-9_]*([eE][+-]?[0-9_]*)?/;
const OPEN_STRING = /"([^"\\]|\\(.|\n))*/;
const OPEN_CHARACTER = /'([^'\\]|\\(.|\n))*/;
const OPEN_COMMENT = /#\*([^*]|\*+[^*#])*/;
const STRING = seq(OPEN_STRING, '"');
const CHARACTER = seq(OPEN_CHARACTER, "'");
// `#*` opens a comment, so no symbol starts so.
const SYMBOL = seq('#', choice(
  IDENTIFIER,
  KEYWORD,
  KEYWORDS,
  seq(choice(/[-+/\\~<>=@%|&?!^]/, seq(IDENTIFIER, '::', OPERATOR_CHARACTERS)), optional(OPERATOR_CHARACTERS)),
  STRING,
));

/**
 * Items between dots, of which there may be any number.
 *
 * @param {RuleOrLiteral} item
 * @returns {Rule}
 */
function dotted(item) {
  return seq(optional(item), repeat(seq('.', optional(item))));
}

export default grammar({
  name: 'sysmel',

  extras: $ => [/[\x00-\x20]/, $.comment, $.unexpected],

  // A level of precedence that is not used in an expression then costs it no node.
  inline: $ => [$._expression, $._assignment, $._low, $._chain, $._binary, $._keyword_part],

  rules: {
    source_file: $ => seq(optional($.shebang), repeat($.pragma), dotted($._expression)),
    shebang: () => /#![ \t]*\/[^\r\n]*/,

    pragma: $ => seq('<', choice($.identifier, repeat1(seq($.keyword, $._unary))), '>'),

    _expression: $ => choice($._assignment, $.tuple),
    tuple: $ => seq($._assignment, ',', repeat(seq($._assignment, ',')), optional($._assignment)),

    _assignment: $ => choice($._low, $.assignment),
    assignment: $ => seq($._low, ':=', $._assignment),

    _low: $ => choice($._chain, $.low_send),
    low_send: $ => seq($._low, '::', $.operator, $._chain),

    _chain: $ => choice($._binary, $.keyword_send, $.keyword_call, $.cascade, $.call_cascade),
    _keyword_part: $ => seq($.keyword, $._binary),
    _keyword_parts: $ => repeat1($._keyword_part),
    keyword_send: $ => seq($._binary, $._keyword_parts),
    keyword_call: $ => $._keyword_parts,
    cascade: $ => seq(choice($._binary, $.keyword_send), repeat1(seq(';', $.message))),
    message: $ => choice($._keyword_parts, seq($.operator, $._binary), $.identifier),
    call_cascade: $ => seq($.keyword_call, repeat1(seq(';', $.keyword_call))),

    _binary: $ => choice($._unary, $.binary_send),
    binary_send: $ => seq($._unary, repeat1(seq($.operator, $._unary))),

    _unary: $ => choice($._primary, $.unary_send, $.application, $.subscript, $.juxtaposition),
    unary_send: $ => seq($._unary, field('selector', choice($.identifier, $.unquote))),
    application: $ => seq(
      field('callee', $._unary),
      '(',
      optional(seq($._assignment, repeat(seq(',', $._assignment)))),
      ')',
    ),
    subscript: $ => seq($._unary, '[', optional($._expression), ']'),
    juxtaposition: $ => seq($._unary, choice($.block, $.byte_array, $.dictionary)),

    _primary: $ => choice(
      $.identifier, $.keywords, $.operator, $.ellipsis,
      $.integer, $.float, $.character, $.string, $.symbol,
      $.parenthesized, $.block, $.literal_array, $.byte_array, $.dictionary,
      $.quote, $.quasi_quote, $.unquote, $.splice,
    ),
    quote: $ => seq("`'", $._primary),
    quasi_quote: $ => seq('``', $._primary),
    unquote: $ => seq('`,', $._primary),
    splice: $ => seq('`@', $._primary),
    parenthesized: $ => seq('(', optional(choice($.keyword, $._expression)), ')'),

    block: $ => seq('{', choice(seq(optional($.header), repeat($.pragma), dotted($._expression)), $._parameters), '}'),
    header: $ => seq(optional(seq($._parameters, optional($.ellipsis))), optional(seq('::', $._unary)), '|'),
    _parameters: $ => repeat1($.parameter),
    parameter: $ => seq(':', optional('*'), optional(seq('(', $._expression, ')')), field('name', $.identifier)),

    byte_array: $ => seq('#[', dotted($._expression), ']'),
    dictionary: $ => seq('#{', dotted($.entry), '}'),
    entry: $ => choice(
      seq($.keyword, optional($._expression)),
      seq($._binary, optional(seq(':', optional($._expression)))),
    ),

    literal_array: $ => seq('#(', repeat($._element), ')'),
    _element: $ => choice(
      $.integer, $.float, $.character, $.string, $.symbol,
      $.literal_array, $.nested_array, $.nested_bytes,
      $.identifier, $.keyword, $.keywords, $.operator, $.ellipsis, ',', '.', ':', '::',
    ),
    nested_array: $ => seq('(', repeat($._element), ')'),
    nested_bytes: $ => seq('#[', repeat(choice($.integer, '.')), ']'),

    identifier: () => token(IDENTIFIER),
    keyword: () => token(KEYWORD),
    keywords: () => token(KEYWORDS),
    operator: () => token(OPERATOR),
    ellipsis: () => '...',
    integer: () => INTEGER,
    float: () => FLOAT,
    character: () => token(CHARACTER),
    string: () => token(STRING),
    symbol: () => token(SYMBOL),
    comment: () => token(choice(/##[^\r\n]*/, seq(OPEN_COMMENT, /\*+#/))),

    // It comes last, so it loses to any expected token of the same length.
    unexpected: () => token(choice(
      IDENTIFIER, KEYWORD, KEYWORDS, OPERATOR, INTEGER, FLOAT, CHARACTER, STRING, SYMBOL,
      '#(', '#[', '#{', '...', '::', ':=', "`'", '``', '`,', '`@',
      seq(optional('#'), OPEN_STRING), OPEN_CHARACTER, seq(OPEN_COMMENT, /\**/),
      /[^\x00-\x20]/,
    )),
  },
});
