(define (show x) (display x) (newline))

; Integers have no bounds.
(define (factorial n) (if (= n 0) 1 (* n (factorial (- n 1)))))
(show (factorial 25))

; A loop is a tail call.
(define (sum-to n total) (if (= n 0) total (sum-to (- n 1) (+ total n))))
(show (sum-to 300 0))

(define (make-counter) (let ((n 0)) (lambda () (set! n (+ n 1)) n)))
(define tick (make-counter))
(tick)
(show (list (tick) (tick) ((make-counter)) (cons 'a 'b) '() #t))

(define (map f items) (if (null? items) '() (cons (f (car items)) (map f (cdr items)))))
(define (derive e)
  (cond ((number? e) 0)
        ((symbol? e) (if (eq? e 'x) 1 0))
        ((eq? (car e) '+) (cons '+ (map derive (cdr e))))
        ((eq? (car e) '*)
         (let ((a (car (cdr e))) (b (car (cdr (cdr e)))))
           (list '+ (list '* a (derive b)) (list '* (derive a) b))))
        (else (error "cannot derive" e))))
(show (derive '(+ (* 3 x) y)))

(show (call/ec (lambda (found) (map (lambda (n) (if (> n 10) (found n))) '(4 8 15 16)))))

; Each error ends only its own form.
(derive '(sin x))
(quotient 1 0)
(car 5)
(show nothing)
(show "done")
