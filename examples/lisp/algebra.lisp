; A little computer algebra: number theory on unboxed longs, and terms as objects.

;;; Numbers. Nothing in this part allocates.

(defprimitive odd (:long n) :bool "$n % 2 != 0" #{ n isOdd }#)
(defprimitive halve (:long n) :long #{ n >> 1 }#)

(defciterator foreach_digit (:long number) (:long digit) #{
    let rest mutable := number.
    do: { let digit := rest % 10. body. rest := rest / 10 } while: rest > 0
}#)

(defun gcd (:long a b) :long
  (forever euclid
    (when (==i b 0)
      (exit euclid (if (<i a 0) (-i 0 a) a)))
    (let ((:long remainder (%i a b)))
      (setq a b)
      (setq b remainder))))

; The quotient, and as a secondary result the remainder.
(defun divide (:long a b) :long
  (return (/i a b) (%i a b)))

; The greatest common divisor g, then x and y with a x + b y = g.
(defun bezout (:long a b) :long
  (when (==i b 0)
    (return a 1 0))
  (multicall (:long quotient remainder) (divide a b)
    (multicall (:long g x y) (bezout b remainder)
      (return g y (-i x (*i quotient y))))))

(defun inverse_modulo (:long a modulus) :long
  (multicall (:long g x) (bezout a modulus)
    (if (==i g 1)
        (%i (+i x modulus) modulus)
        0)))

(defun power_modulo (:long base exponent modulus) :long
  (let ((:long result 1))
    (while (>i exponent 0)
      (when (odd exponent)
        (setq result (%i (*i result base) modulus)))
      (setq base (%i (*i base base) modulus))
      (setq exponent (halve exponent)))
    result))

(defun is_prime (:long n) :bool
  (let ((:long divisor 2))
    (forever trial
      (cond ((>i (*i divisor divisor) n) (exit trial (>i n 1)))
            ((==i (%i n divisor) 0) (exit trial false)))
      (increment divisor))))

(defun count_primes (:long limit) :long
  (let ((:long count 0))
    (foreach_long (0 limit) (:long n)
      (when (is_prime n)
        (increment count)))
    count))

(defun digit_sum (:long n) :long
  (let ((:long rest 0))
    (foreach_digit (n) (:long digit)
      (setq rest (+i rest digit)))
    rest))

(defun collatz_steps (:long n) :long
  (let ((:long steps 0))
    (while (>i n 1)
      (setq n (if (odd n) (+i (*i 3 n) 1) (halve n)))
      (increment steps))
    steps))

; The start below the limit with the longest way to 1, and that way's length.
(defun longest_collatz (:long limit) :long
  (let ((:long best 1)
        (:long most 0))
    (foreach_long (1 limit) (:long start)
      (let ((:long steps (collatz_steps start)))
        (when (>i steps most)
          (setq best start)
          (setq most steps))))
    (return best most)))

; The first Pythagorean triple with this perimeter. The exit leaves three loops.
(defun triple_product (:long perimeter) :long
  (forever search
    (foreach_long (1 perimeter) (:long a)
      (foreach_long (a perimeter) (:long b)
        (let ((:long c (-i perimeter (+i a b))))
          (when (and (>i c b) (==i (+i (*i a a) (*i b b)) (*i c c)))
            (exit search (*i a (*i b c)))))))
    (exit search 0)))

(defun show_numbers () :void
  (printLine "gcd " (gcd 1071 -462) ", primes below 500: " (count_primes 500))
  (multicall (:long g x y) (bezout 240 46)
    (printLine "240 * " x " + 46 * " y " = " g))
  (let ((:long inverse (inverse_modulo 17 3120)))
    (printLine "RSA: " (power_modulo (power_modulo 65 17 3233) inverse 3233)))
  (multicall (:long start steps) (longest_collatz 100)
    (printLine "Collatz: " start " takes " steps " steps"))
  (multicall (:long primary missing) (gcd 12 18)
    (printLine "no secondary result: " primary " " missing))
  (printLine "triple " (triple_product 56) ", digits " (digit_sum (fibonacci 50))))

;;; Lists and closures, whose elements are boxed.

(defun map (function elements)
  (when elements
    (cons (function (car elements)) (map function (cdr elements)))))

(defun filter (test elements)
  (cond ((not elements) nil)
        ((test (car elements)) (cons (car elements) (filter test (cdr elements))))
        (:else (filter test (cdr elements)))))

(defun fold (function result elements)
  (foreach_in_list (elements) (element)
    (setq result (function result element)))
  result)

(defun range (:long from limit)
  (when (<i from limit)
    (cons (box from) (range (+i from 1) limit))))

; The elements that pass, then those that fail, then how many there were.
(defun partition (test elements)
  (let ((passed nil)
        (failed nil)
        (:long count 0))
    (foreach_in_list (elements) (element)
      (increment count)
      (if (test element)
          (setq passed (cons element passed))
          (setq failed (cons element failed))))
    (return passed failed count)))

(defun sort (elements)
  (when elements
    (let ((:long pivot (unbox (car elements))))
      (multicall (smaller larger) (partition (lambda (n) (<i (unbox n) pivot)) (cdr elements))
        (append (sort smaller) (cons (box pivot) (sort larger)))))))

(defun make_counter (:long step)
  (let ((:long total 0))
    (lambda () (setq total (+i total step)))))

(defun compose (outer inner)
  (lambda (x) (outer (inner x))))

(defun show_lists () :void
  (let ((squares (map (lambda (:long n) :long (*i n n)) (range 1 8)))
        (counter (make_counter 5)))
    (printLine squares " sum to " (fold (lambda (:long a b) (+i a b)) 0 squares))
    (printLine "primes " (filter is_prime (range 0 30)))
    (printLine "sorted " (sort (map (lambda (:long n) (%i (*i n 37) 11)) (range 0 11))))
    (counter)
    (printLine "counter " (counter) ", composed " ((compose digit_sum collatz_steps) 27))
    (multicall (odds evens :long count) (partition odd squares)
      (printLine count " squares: " odds " " evens))))

;;; Terms.

(defclass Term)
(defclass Constant :super Term :fields (:long amount))
(defclass Unknown :super Term :fields (letter))
(defclass Operation :super Term :fields (left right))
(defclass Sum :super Operation)
(defclass Product :super Operation)
(defclass Power :super Term :fields (base :long exponent))

(defselector value_at (term bindings) :long)
(defselector derive (term letter))
(defselector simplify (term))
(defselector as_list (term))

(defun constant (:long n) (instance Constant :amount n))
(defun sum (a b) (instance Sum :left a :right b))
(defun product (a b) (instance Product :left a :right b))
(defun power (base :long n) (instance Power :base base :exponent n))

(defun is_constant (term :long n) :bool
  (and (is_a term Constant) (==i (get_field :amount term) n)))

; Binds `left` and `right` to what a function makes of an operation's operands.
(defmacro with_operands (term function &rest forms)
  `(let ((left (,function (get_field :left ,term)))
         (right (,function (get_field :right ,term))))
     ,@forms))

; Turns ordinary notation into the code that builds its term, at compile time.
(defun term_code (datum)
  (cond ((.isSymbol datum) `(instance Unknown :letter ',datum))
        ((not (is_a datum Pair)) `(constant ,datum))
        ((eq (car datum) '^)
         `(power ,(term_code (car (cdr datum))) ,(car (cdr (cdr datum)))))
        (:else
         (let ((maker (if (eq (car datum) '+) 'sum 'product))
               (operands (map term_code (cdr datum))))
           (fold (lambda (a b) (list maker a b)) (car operands) (cdr operands))))))

(defmacro term (datum) (term_code datum))

(defmethod value_at Constant (term bindings) :long
  (get_field :amount term))

(defmethod value_at Unknown (term bindings) :long
  (foreach_in_list (bindings) (binding)
    (when (eq (car binding) (get_field :letter term))
      (return (car (cdr binding)))))
  (error (.-- "nothing binds " (.asString (get_field :letter term)))))

(defmethod value_at Sum (term bindings) :long
  (with_operands term (lambda (each) (value_at each bindings))
    (+i left right)))

(defmethod value_at Product (term bindings) :long
  (with_operands term (lambda (each) (value_at each bindings))
    (*i left right)))

(defmethod value_at Power (term bindings) :long
  (let ((:long base (value_at (get_field :base term) bindings))
        (:long result 1))
    (foreach_long (0 (get_field :exponent term)) (:long turn)
      (setq result (*i result base)))
    result))

(defmethod derive Constant (term letter)
  (constant 0))

(defmethod derive Unknown (term letter)
  (constant (if (eq letter (get_field :letter term)) 1 0)))

(defmethod derive Sum (term letter)
  (with_operands term (lambda (each) (derive each letter))
    (sum left right)))

(defmethod derive Product (term letter)
  (with_operands term (lambda (each) (derive each letter))
    (sum (product left (get_field :right term))
         (product (get_field :left term) right))))

(defmethod derive Power (term letter)
  (let ((:long n (get_field :exponent term))
        (base (get_field :base term)))
    (product (product (constant n) (power base (-i n 1)))
             (derive base letter))))

; Constants and unknowns inherit this one.
(defmethod simplify Term (term)
  term)

(defmethod simplify Sum (term)
  (with_operands term simplify
    (cond ((is_constant left 0) right)
          ((is_constant right 0) left)
          ((and (is_a left Constant) (is_a right Constant))
           (constant (value_at (sum left right) nil)))
          (:else (sum left right)))))

(defmethod simplify Product (term)
  (with_operands term simplify
    (cond ((or (is_constant left 0) (is_constant right 1)) left)
          ((or (is_constant right 0) (is_constant left 1)) right)
          ((and (is_a left Constant) (is_a right Product) (is_a (get_field :left right) Constant))
           (put_fields right :left (constant (value_at (product left (get_field :left right)) nil))))
          ((and (is_a left Constant) (is_a right Constant))
           (constant (value_at (product left right) nil)))
          (:else (product left right)))))

(defmethod simplify Power (term)
  (let ((base (simplify (get_field :base term)))
        (:long n (get_field :exponent term)))
    (cond ((==i n 0) (constant 1))
          ((==i n 1) base)
          (:else (power base n)))))

(defmethod as_list Constant (term)
  (get_field :amount term))

(defmethod as_list Unknown (term)
  (get_field :letter term))

(defmethod as_list Operation (term)
  (with_operands term as_list
    (list (if (is_a term Sum) '+ '*) left right)))

(defmethod as_list Power (term)
  `(^ ,(as_list (get_field :base term)) ,(get_field :exponent term)))

; Built at compile time, and part of the executable.
(defvar cubic (term (+ (* 2 (^ x 3)) (* x y) 7)))

(defun show_terms () :void
  (let ((current cubic))
    (foreach_long (0 4) (:long order)
      (printLine order ": " (as_list current) " is " (value_at current '((x 2) (y 5))))
      (setq current (simplify (derive current 'x))))))
