/**
 * @file The grammar of Smalltalk in Tonel files, in the old spelling and the new.
 *
 * Invariant: a token that does not fit becomes an `unexpected` node, as in Sysmel's grammar. Here the cut does depend
 * on what the parser expects: `n-1` is a subtraction, `x:=1` an assignment, and `||` may be two bars. So `unexpected`
 * matches no signed number, keyword or run of operator characters.
 */

/// <reference types="tree-sitter-cli/dsl" />
// @ts-check

const WORD = /[\p{L}_][\p{L}0-9_]*/u;
const OPERATOR = /[-+/\\*~<>=@%|&?!,·÷±×]+/;
const UNSIGNED = seq(
  /[0-9][0-9_]*/,
  choice(/r-?[0-9A-Za-z_]*(\.[0-9][0-9A-Za-z]*)?/, /(\.[0-9][0-9_]*)?([edq]-?[0-9]+|s[0-9]+)?/),
);
const CHARACTER = /\$(\r\n|.|\n)/;
const OPEN_STRING = /'([^']|'')*/;
const STRING = seq(OPEN_STRING, "'");
const STON_STRING = /'([^'\\]|\\.)*'/;

/**
 * Items between commas.
 *
 * @param {RuleOrLiteral} item
 * @returns {Rule}
 */
function listed(item) {
  return optional(seq(item, repeat(seq(',', item))));
}

export default grammar({
  name: 'tonel',

  extras: $ => [/[\x00-\x20]/, $.comment, $.unexpected],

  // A level of precedence that is not used in an expression then costs it no node.
  inline: $ => [$._expression, $._statement, $._binary, $._unary, $._primary, $._literal, $._keyword_part],

  rules: {
    source_file: $ => repeat(choice($.definition, $.method)),

    definition: $ => seq(field('kind', $.identifier), $.map),
    map: $ => seq('{', listed($.pair), '}'),
    pair: $ => seq(field('key', choice($.ston_symbol, $.ston_string)), ':', $._value),
    list: $ => seq('[', listed($._value), ']'),
    _value: $ => choice($.ston_symbol, $.ston_string, $.number, $.identifier, $.list, $.map),

    method: $ => seq(
      optional($.map),
      field('class', $.identifier),
      optional(field('side', $.identifier)),
      '>>',
      $.pattern,
      $.body,
    ),
    pattern: $ => choice($.identifier, seq($.operator, $.parameter), repeat1(seq($.keyword, $.parameter))),
    parameter: $ => $.identifier,
    body: $ => seq('[', optional($._contents), ']'),

    _contents: $ => choice($._opening, seq(optional($._opening), $._statements)),
    _opening: $ => repeat1(choice($.pragma, $.temporaries, '.')),
    _statements: $ => seq($._statement, repeat(seq('.', optional($._statement)))),
    temporaries: $ => seq('|', repeat($.identifier), '|'),
    pragma: $ => seq('<', choice($.identifier, repeat1(seq($.keyword, choice($._literal, $.identifier)))), '>'),

    _statement: $ => choice($._expression, $.return),
    return: $ => seq('^', $._expression),

    _expression: $ => choice($._binary, $.keyword_send, $.cascade, $.assignment),
    assignment: $ => seq($.identifier, ':=', $._expression),
    cascade: $ => seq(choice($.unary_send, $.binary_send, $.keyword_send), repeat1(seq(';', $.message))),
    message: $ => choice(repeat1($._keyword_part), seq($.operator, $._unary), $.identifier),

    _keyword_part: $ => seq($.keyword, $._binary),
    keyword_send: $ => seq($._binary, repeat1($._keyword_part)),

    _binary: $ => choice($._unary, $.binary_send),
    binary_send: $ => seq($._binary, $.operator, $._unary),

    _unary: $ => choice($._primary, $.unary_send),
    unary_send: $ => seq($._unary, field('selector', $.identifier)),

    _primary: $ => choice($.identifier, $._literal, $.parenthesized, $.block, $.brace_array),
    parenthesized: $ => seq('(', $._expression, ')'),
    block: $ => seq(
      '[',
      choice(optional($._contents), seq(repeat1(seq(':', $.parameter)), optional(seq('|', optional($._contents))))),
      ']',
    ),
    brace_array: $ => seq('{', repeat('.'), optional($._statements), '}'),

    _literal: $ => choice($.number, $.character, $.string, $.symbol, $.literal_array, $.byte_array),
    literal_array: $ => seq('#(', repeat($._element), ')'),
    nested_array: $ => seq('(', repeat($._element), ')'),
    _element: $ => choice(
      $._literal, $.nested_array, $.identifier, $.keywords, $.operator,
      '.', ';', ':', ':=', '^', '[', ']', '{', '}',
    ),
    byte_array: $ => seq('#[', repeat($.number), ']'),

    identifier: () => token(WORD),
    keyword: () => token(seq(WORD, ':')),
    keywords: () => token(repeat1(seq(WORD, ':'))),
    operator: () => OPERATOR,
    number: () => token(seq(optional('-'), UNSIGNED)),
    character: () => CHARACTER,
    string: () => token(STRING),
    symbol: () => token(seq(/#+/, choice(/[\p{L}_][\p{L}0-9_:]*/u, OPERATOR, STRING))),
    ston_string: () => STON_STRING,
    ston_symbol: () => token(seq('#', choice(/[-\p{L}0-9_./]+/u, STON_STRING))),
    comment: () => /("[^"]*")+/,

    // It comes last, so it loses to any expected token of the same length.
    unexpected: () => token(choice(
      seq(optional('#'), choice(WORD, STRING, OPEN_STRING)), UNSIGNED, CHARACTER, '#(', '#[', ':=', /"[^"]*/,
      /[^\x00-\x20]/,
    )),
  },
});
