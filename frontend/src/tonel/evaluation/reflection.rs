//! What the library's `<service:>` methods ask about objects, classes and the target.

use super::forwarding;
use super::objects::boolean;
use crate::analysis::nearest;
use crate::tonel::prelude::*;

/// The classes whose instances are more than their variables.
const BUILT_IN: [&str; 8] =
    ["ArrayedCollection", "Behavior", "BlockClosure", "Boolean", "Character", "Float", "Integer", "UndefinedObject"];

impl System {
    /// `None` if the service is not one of these. The receiver is the first of `arguments`.
    pub(super) fn reflect(&mut self, service: &str, arguments: &[Constant], at: Span) -> Outcome<Option<Constant>> {
        let receiver = &arguments[0];
        Ok(Some(match service {
            "class" => {
                let class = self.behavior_of(receiver);
                self.object_of(class)
            }
            "numArgs" => {
                let (machine, program, _) = self.parts();
                let signature = program.types.signature(machine.type_of(receiver));
                Constant::SmallInteger(signature.map_or(0, |signature| signature.parameters.len() as i64))
            }
            "sender" => {
                let selector = self.text(&arguments[1], at)?;
                if !self.objects.senders.contains_key(&selector) {
                    let sender = forwarding::sender(self, &selector);
                    self.objects.senders.insert(selector.clone(), sender);
                }
                self.objects.senders[&selector].clone()
            }
            "wordSize" => Constant::SmallInteger(self.program().target.pointer_size.into()),
            "endianness" => self.symbol(if self.program().target.big_endian { "big" } else { "little" })?,
            "show" => {
                let text = self.text(&arguments[1], at)?;
                // A message that cannot be written is no reason to fail.
                let _ = self.parts().2.standard_error().write_all(text.as_bytes());
                receiver.clone()
            }
            "classNamed" => {
                let name = self.compiler.text_of(&arguments[1]).unwrap_or_default();
                let class = self.classes.class_named(&name, false).map_err(|error| self.report(error))?;
                self.object_or_nil(class.map(ClassId::instances))
            }
            _ => {
                let Some(behavior) = self.as_behavior(receiver) else { return Ok(None) };
                return match arguments.get(1) {
                    None => self.describe(behavior, service, at).map(Some),
                    Some(argument) => self.query(behavior, service, argument, at).map(Some),
                };
            }
        }))
    }

    fn describe(&mut self, behavior: Behavior, service: &str, at: Span) -> Outcome<Constant> {
        let class = behavior.class;
        let definition = &self.classes.table[class].definition;
        match service {
            "basicNew"
                if behavior.is_meta
                    || BUILT_IN.iter().any(|it| self.classes.inherits(class, self.classes.standard(it))) =>
            {
                let message = format!("`basicNew` cannot make an instance of `{}`", self.classes.title(behavior));
                Err(self.report(Diagnostic::error(at, message)))
            }
            "basicNew" => Ok(Constant::Object(self.instantiate(behavior))),
            "name" => self.symbol(&self.classes.title(behavior)),
            "comment" => self.string(&definition.comment.clone().unwrap_or_default()),
            "instanceSide" => Ok(self.object_of(class.instances())),
            "superclass" => Ok(self.object_or_nil(self.classes.above(behavior))),
            "subclasses" => {
                let subclasses = self.classes.subclasses(class);
                self.array_of(subclasses, |this, class| Ok(this.object_of(Behavior { class, ..behavior })))
            }
            "sharedPools" => {
                let pools = self.classes.pools(class);
                self.array_of(pools, |this, pool| Ok(this.object_of(pool.instances())))
            }
            "instVarNames" => {
                self.array_of(self.classes.variables(behavior).to_vec(), |this, it| this.symbol(&it.name))
            }
            "classVariables" => {
                let variables = definition.class_variables.clone();
                self.load_class(class)?;
                self.array_of(variables, |this, it| this.binding(class, &it.name).map(Constant::Object))
            }
            "selectors" => {
                let methods = self.methods_of(behavior)?;
                self.array_of(methods, |this, method| this.symbol(&this.classes.methods[method].selector.clone()))
            }
            other => unreachable!("the library asks for `{other}`"),
        }
    }

    fn query(&mut self, behavior: Behavior, service: &str, argument: &Constant, at: Span) -> Outcome<Constant> {
        if service == "includesBehavior" {
            let other = self.as_behavior(argument);
            return Ok(boolean(other.is_some_and(|other| self.classes.lookup_order(behavior).contains(&other))));
        }
        let name = self.text(argument, at)?;
        match service {
            "bindingOf" => {
                let Some(owner) = self.owner_of_variable(behavior.class, &name) else { return Ok(Constant::Zero) };
                self.load_class(owner)?;
                self.binding(owner, &name).map(Constant::Object)
            }
            "whichClassIncludesSelector" => {
                let method = self.lookup(behavior, &name)?;
                Ok(self.object_or_nil(method.map(|method| self.classes.methods[method].owner)))
            }
            "selectorNear" => {
                let mut known = Vec::new();
                for each in self.classes.lookup_order(behavior) {
                    let methods = self.methods_of(each)?;
                    known.extend(methods.into_iter().map(|method| self.classes.methods[method].selector.clone()));
                }
                known.retain(|each| each.matches(':').count() == name.matches(':').count());
                let near = Some(&name).filter(|name| !name.is_empty()).and_then(|name| nearest(name, known));
                near.map_or(Ok(Constant::Zero), |near| self.symbol(&near))
            }
            "protocolNameOfSelector" => match self.own_method(behavior, &name)? {
                Some(method) => self.symbol(&self.classes.methods[method].source.category.clone()),
                None => Ok(Constant::Zero),
            },
            "pragmasOfSelector" => {
                let body = self.lookup(behavior, &name)?.map(|method| self.classes.methods[method].source.body);
                let pragmas = body.map_or(&[][..], |body| self.ast().body(body).pragmas);
                let parts = |&pragma| self.ast().children(pragma).into_iter().map(|part| self.literal_value(part));
                self.object_for(&Value::Array(pragmas.iter().map(|each| Value::Array(parts(each).collect())).collect()))
            }
            "accessorDepth" => Ok(Constant::SmallInteger(self.depth_of_vm_primitive(behavior.class, &name)?)),
            other => unreachable!("the library asks for `{other}`"),
        }
    }

    pub(super) fn object_or_nil(&mut self, behavior: Option<Behavior>) -> Constant {
        behavior.map_or(Constant::Zero, |behavior| self.object_of(behavior))
    }

    pub(super) fn array_of<T>(
        &mut self,
        items: Vec<T>,
        object: impl Fn(&mut Self, T) -> Outcome<Constant>,
    ) -> Outcome<Constant> {
        let elements = items.into_iter().map(|item| object(self, item)).collect::<Outcome<Vec<_>>>()?;
        self.array(&elements)
    }
}
