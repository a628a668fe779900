"
Each of these is refused at its line. Let through, it would make a wrong tree, or never end.
"
Class { #name : 'Case', #superclass : 'SlangClass', #instVars : [ 'total' ] }

Case class >> ancilliaryClasses [ ^ { Cell. Word } ]

Case >> nothing [ <returnTypeC: #void> ]
Case >> cell [ <var: #cell type: #Cell> | cell | ^ cell ]

Case >> label [ <api> ^ total caseOf: { [ self nothing ] -> [ 1 ] } ]
Case >> subject [ <api> ^ [ self nothing ] caseOf: { [ total ] -> [ 1 ] } ]
Case >> cascade [ <api> total preIncrement; abs ]
Case >> counter [ <api> <var: #i type: #implicit> 1 to: 3 do: [ :i | ] ]
Case >> limit [ <api> 1 to: 100000000000000000000 - 1 do: [ :i | ] ]
Case >> size [ <api> ^ self sizeof: #void ]
Case >> address: cell [ <api> <var: #cell type: 'Cell *'> ^ self addressOf: cell small ]
Case >> temporary [ <api> self cell small: 1 ]
Case >> growing [ <api> self grow: 'text' ]
Case >> grow: pointer [ pointer at: 0. self grow: (self addressOf: pointer) ]
