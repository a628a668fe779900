"
Each of these is refused by `smelt check`, or warned of, at its line.
"
Class { #name : 'Case', #superclass : 'SlangClass', #instVars : [ 'total' ], #classVars : [ 'Limit', 'Names' ] }

Case class >> ancilliaryClasses [ ^ { Cell } ]
Case class >> initialize [ Limit := 3. Names := Set new ]

Case >> pragma: count [ <api> <var: #cuont type: #int> ^ count ]
Case >> clash [ <api> ]
Case >> clash: n [ <api> ]
Case >> conflict: n [ <api> n > 0 ifTrue: [ ^ 1.5 ]. ^ 'text' ]
Case >> hides [ <api> | total | total := 1 ]
Case >> twice: n [ <api> | n | ]

Case >> stored [ <api> total := [ 1 ] ]
Case >> answered [ <api> ^ self same: [ 1 ] ]
Case >> same: aBlock [ ^ aBlock ]
Case >> toC [ <api> self atexit: [ 1 ] ]
Case >> recursive [ <api> self from: 3 do: [ :i | total := i ] ]
Case >> from: n do: aBlock [ aBlock value: n. n > 0 ifTrue: [ self from: n - 1 do: aBlock ] ]
Case >> fromC: aBlock [ <api> ^ aBlock value ]
Case >> arity [ <api> ^ [ :a | a ] value ]
Case >> endless [ <api> ^ self factorial: 5 ]
Case >> factorial: n [ <inline: #always> ^ n = 0 ifTrue: [ 1 ] ifFalse: [ n * (self factorial: n - 1) ] ]
Case >> pasted [ <api> ^ self inC ]
Case >> inC [ <inline: #always> ^ self cCode: 'rand()' ]

Case >> ampersand: a [ <api> ^ (a > 0) & (a < 9) ]
Case >> directive [ <api> self cCode: '#pragma once' ]
Case >> unknown [ <api> ^ totl + Names ]
Case >> assigned [ <api> Limit := 4 ]
Case >> subscript: n [ <api> ^ n at: 0 ]
Case >> huge [ <api> ^ 16r10000000000000000 ]
Case >> nothing [ <returnTypeC: #void> ]
Case >> valueless [ <api> ^ self nothing + 1 ]
Case >> member: cell [ <api> <var: #cell type: #'Cell *'> ^ cell cuont ]

Case >> slip [ <api> ^ self cnoflict: 1 ]
Case >> twoPointers: p [ <api> <var: #p type: #'int *'> | q | q := p. q := 'text'. ^ q at: 0 ]
Case >> unsent [ ^ Nowhere & [ thisContext ] ]
