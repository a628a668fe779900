; What every Lisp program starts with.

(defprimitive +i (:long a b) :long #{ a + b }#)
(defprimitive -i (:long a b) :long #{ a - b }#)
(defprimitive *i (:long a b) :long #{ a * b }#)
(defprimitive /i (:long a b) :long #{ a / b }#)
(defprimitive %i (:long a b) :long #{ a % b }#)
(defprimitive <i (:long a b) :bool #{ a < b }#)
(defprimitive >i (:long a b) :bool #{ a > b }#)
(defprimitive <=i (:long a b) :bool #{ a <= b }#)
(defprimitive ==i (:long a b) :bool #{ a = b }#)

(defprimitive box (:long n) :value #{ n }#)
(defprimitive unbox (boxed) :long #{ boxed }#)
(defprimitive eq (a b) :bool #{ a == b }#)
(defprimitive is_a (value kind) :bool #{ value isKindOf: (kind downCastTo: Type) }#)
(defprimitive car (pair) :value #{ (pair downCastTo: Pair) car }#)
(defprimitive cdr (pair) :value #{ (pair downCastTo: Pair) cdr }#)

(defciterator foreach_long (:long from limit) (:long i) #{ from until: limit do: {:i | body} }#)
(defciterator foreach_in_list (start) (element) #{
    let pair mutable => Pair := start.
    while: pair isNotNil do: { let element := pair car. body } continueWith: (pair := pair cdr)
}#)

(defvar symbols_made 0)
(defun gensym ()
  (setq symbols_made (+i symbols_made 1))
  (.asSymbol (.-- "made " (.printString symbols_made))))

(defmacro list (&rest elements)
  (if elements `(cons ,(car elements) (list ,@(cdr elements))) 'nil))
(defmacro when (test &rest forms) `(if ,test (progn ,@forms)))
(defmacro unless (test &rest forms) `(if ,test nil ,@forms))
(defmacro increment (name) `(setq ,name (+i ,name 1)))
(defmacro while (test &rest forms)
  (let ((label (gensym)))
    `(forever ,label (unless ,test (exit ,label)) ,@forms)))
(defmacro defmethod (selector kind &rest function)
  `(install_method ,kind ,selector (lambda ,@function)))
