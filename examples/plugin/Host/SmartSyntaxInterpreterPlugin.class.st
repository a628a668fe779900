Class {
	#name : 'SmartSyntaxInterpreterPlugin',
	#superclass : 'InterpreterPlugin',
	#package : 'Host'
}
