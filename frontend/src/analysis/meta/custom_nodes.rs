//! Analyses instances of the user's node classes. Such a node expands, or else builds its own low-level code.

use super::embedded::{Embedded, Loans};
use crate::analysis::prelude::*;

const ANALYZE_AND_EVALUATE: &str = "analyzeAndEvaluateWithEnvironment:";
const ANALYZE: &str = "analyzeWithEnvironment:";
const EVALUATE: &str = "evaluateWithEnvironment:";
const FOR_EVALUATOR: &str = "compileBytecodesDirectlyWith:";
const FOR_BACK_ENDS: [&str; 2] = ["generateSSAValueWith:", "generateHIRValueWith:"];

impl Compiler {
    /// The first of these selectors for which a node class has a method of its own.
    fn first_overridden(&mut self, class: TypeId, selectors: &[&'static str]) -> Outcome<Option<&'static str>> {
        let root = self.standard_type("ASTNode")?;
        for &name in selectors {
            let selector = self.intern(name);
            if self.find_method(class, selector, false)?.is_some_and(|method| self.methods.table[method].owner != root)
            {
                return Ok(Some(name));
            }
        }
        Ok(None)
    }

    fn stands_for_itself(&mut self, class: TypeId) -> Outcome<bool> {
        Ok(self.first_overridden(class, &[EVALUATE, FOR_EVALUATOR, FOR_BACK_ENDS[0], FOR_BACK_ENDS[1]])?.is_some())
    }

    pub(super) fn is_custom_node_class(&mut self, class: TypeId) -> Outcome<bool> {
        let is_users = self.classes.info(class).standard_name.is_none();
        Ok(self.first_overridden(class, &[ANALYZE, ANALYZE_AND_EVALUATE])?.is_some()
            || (is_users && self.stands_for_itself(class)?))
    }

    pub(super) fn analyze_custom_node(
        &mut self,
        object: ObjectId,
        node: NodeId,
        env: Env,
        expected: Expected,
    ) -> Outcome<Expr> {
        let (class, span) = (self.class_of(object), self.ast[node].span);
        let (name, environment) = (self.type_name(class), [self.environment_object(env, expected)?]);
        let (is_final, ty) = (self.stands_for_itself(class)?, self.field(object, "analyzedType"));
        if let Some(ty) = self.as_type(&ty).filter(|_| is_final) {
            let ty = self.unqualified(ty).0;
            return self.within(span, format!("the code of a `{name}`"), |this| this.lower_node(object, ty, env, span));
        }
        if self.is_eager() && self.first_overridden(class, &[ANALYZE_AND_EVALUATE])?.is_some() {
            let value = self.within(span, format!("the evaluation of a `{name}`"), |this| {
                this.marking(|this| this.perform(Constant::Object(object), ANALYZE_AND_EVALUATE, &environment, span))
            })?;
            return Ok(self.exact(value, span));
        }
        if self.first_overridden(class, &[ANALYZE])?.is_none() {
            return self.fail(span, format!("`{name}` must override `{ANALYZE}` to stand here"));
        }
        self.expand(node, format!("the expansion of `{name}`"), env, expected, |this| {
            let (subject, analyzed);
            if is_final {
                // The node may be analysed again, and it alone says whether its operands run.
                subject = this.perform(Constant::Object(object), "copy", &[], span)?;
                analyzed = this.deferring(|this| this.perform(subject.clone(), ANALYZE, &environment, span))?;
            } else {
                subject = Constant::Object(object);
                analyzed = this.perform(subject.clone(), ANALYZE, &environment, span)?;
            }
            match subject {
                _ if analyzed != subject => {}
                _ if !is_final => {
                    let message =
                        format!("this `{name}` has answered itself, so it must override `{}`", FOR_BACK_ENDS[0]);
                    return this.fail(span, message);
                }
                Constant::Object(same) if this.field(same, "analyzedType") == Constant::Zero => {
                    return this.fail(span, format!("this `{name}` has answered itself, with no `analyzedType`"));
                }
                _ => {}
            }
            this.node_of(&analyzed, span)
        })
    }

    fn lower_node(&mut self, object: ObjectId, ty: TypeId, env: Env, span: Span) -> Outcome<Expr> {
        let class = self.class_of(object);
        if self.is_eager() && self.first_overridden(class, &[EVALUATE])?.is_some() {
            let environment = [self.environment_object(env, Some(ty))?];
            let value = self.marking(|this| this.perform(Constant::Object(object), EVALUATE, &environment, span))?;
            return self.coerce(self.exact(value, span), ty);
        }
        let selectors =
            (self.first_overridden(class, &[FOR_EVALUATOR])?, self.first_overridden(class, &FOR_BACK_ENDS)?);
        self.deferring(|this| match selectors {
            (None, None) => {
                let message = format!("`{}` must override `{}` to stand here", this.type_name(class), FOR_BACK_ENDS[0]);
                this.fail(span, message)
            }
            (Some(only), None) | (None, Some(only)) => this.build_node_code(object, only, ty, env, span),
            (Some(first), Some(second)) => {
                let evaluated = this.lending_operands(|this| this.build_node_code(object, first, ty, env, span))?;
                let compiled = this.build_node_code(object, second, ty, env, span)?;
                let condition = Expr::primitive(Primitive::HasCompiler, Vec::new(), TypeId::BOOLEAN, span);
                Ok(Expr::choose(condition, only_arms(evaluated, true), only_arms(compiled, false), ty, span))
            }
        })
    }

    fn build_node_code(&mut self, object: ObjectId, selector: &str, ty: TypeId, env: Env, span: Span) -> Outcome<Expr> {
        let inner = self.environments.inside(env);
        let environment = self.environment_object(inner, Some(ty))?;
        let builder = Constant::Object(self.standard_object("CodeBuilder", &[("environment", environment)])?);
        let code = self.marking(|this| {
            let result = this.perform(Constant::Object(object), selector, std::slice::from_ref(&builder), span)?;
            if !this.is_library_subtype(this.machine.type_of(&result), "CodeValue") {
                let (class, found) = (this.type_name(this.class_of(object)), this.describe_answer(&result));
                let message =
                    format!("expected a value from the builder, but the `{selector}` of `{class}` gave {found}");
                return this.fail(span, message);
            }
            this.perform(builder, "__codeFor:", &[result], span)
        })?;
        let code = self.node_of(&code, span)?;
        self.analyze_scope(code, inner, Some(ty))
    }

    /// Runs `work`, then puts back the analysed nodes that it has used up, for code that never runs along with its.
    fn lending_operands(&mut self, work: impl FnOnce(&mut Self) -> Outcome<Expr>) -> Outcome<Expr> {
        let loans = Loans { below: self.macros.embedded.len(), taken: Vec::new() };
        let outer = std::mem::replace(&mut self.macros.loans, loans);
        let result = work(self);
        for (id, taken) in std::mem::replace(&mut self.macros.loans, outer).taken {
            if let Embedded::Analyzed { value, .. } = &mut self.macros.embedded[id] {
                *value = Some(taken);
            }
        }
        result
    }
}

/// Drops the other variant of the nodes inside, or nested nodes would double at each level.
fn only_arms(mut code: Expr, has_compiler: bool) -> Expr {
    code.rewrite(&mut |part| {
        if let ExprKind::If { condition, then, otherwise } = &mut part.kind
            && matches!(condition.kind, ExprKind::Primitive { primitive: Primitive::HasCompiler, .. })
        {
            *part = if has_compiler { then.take() } else { otherwise.take() };
        }
    });
    code
}
