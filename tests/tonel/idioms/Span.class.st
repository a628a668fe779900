Class { #name : 'Span', #superclass : 'SlangStructType', #instVars : [ 'low', 'high', 'settings' ] }

Span class >> filteredInstVarNames [ ^ #( low high ) ]

Span class >> instVarNamesAndTypesForTranslationDo: aBlock [ aBlock value: #low value: #int; value: #high value: #int ]

Span class >> declareCVarsIn: generator [ generator var: #settings type: #implicit ]

Span >> isEmpty [ ^ low = high ]

Span >> limit [ ^ settings largest ]

Span >> asInteger [ ^ 1 ]
