//! The same steps, written for each tool. The peers are taken from PATH and keep their defaults.

use crate::rig::Rig;
use anyhow::Result;
use serde_json::{Value, json};
use std::process::Command;

#[derive(Clone, Copy)]
pub(crate) enum Peer {
    Chainsaw,
    Kuttl,
}

/// An object to apply, if any, and then a partial object to wait for.
pub(crate) type Step = (Option<Value>, Value);

pub(crate) fn is_on_path(program: &str) -> bool {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).any(|folder| folder.join(program).is_file())
}

impl Peer {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Chainsaw => "Chainsaw",
            Self::Kuttl => "KUTTL",
        }
    }

    /// Writes a test, and gives the command that runs it. Gives nothing if the peer is not on PATH.
    pub(crate) fn test(self, rig: &Rig, steps: &[Step]) -> Result<Option<Command>> {
        let program = match self {
            Self::Chainsaw => "chainsaw",
            Self::Kuttl => "kubectl-kuttl",
        };
        if !is_on_path(program) {
            return Ok(None);
        }
        match self {
            Self::Chainsaw => {
                let step = |(object, wanted): &Step| {
                    let apply = object.iter().map(|object| json!({"apply": {"resource": object}}));
                    json!({"try": apply.chain([json!({"assert": {"resource": wanted}})]).collect::<Vec<_>>()})
                };
                let test = json!({
                    "apiVersion": "chainsaw.kyverno.io/v1alpha1", "kind": "Test", "metadata": {"name": "bench"},
                    "spec": {"steps": steps.iter().map(step).collect::<Vec<_>>()},
                });
                rig.write("chainsaw/bench/chainsaw-test.yaml", &test)?;
            }
            Self::Kuttl => {
                for (index, (object, wanted)) in steps.iter().enumerate() {
                    let file = |name| format!("{program}/bench/{index:04}-{name}.yaml");
                    object.iter().try_for_each(|object| rig.write(&file("apply"), object))?;
                    rig.write(&file("assert"), wanted)?;
                }
            }
        }
        let mut command = Command::new(program);
        command.args(["test", program]).current_dir(rig.path("")).env("KUBECONFIG", rig.kubeconfig()?);
        Ok(Some(command))
    }

    /// How many steps its output shows to have passed.
    pub(crate) fn passed(self, output: &str) -> usize {
        let is_passed = |line: &&str| match self {
            Self::Chainsaw => line.contains("ASSERT") && line.contains("DONE"),
            Self::Kuttl => line.contains("test step completed"),
        };
        output.lines().filter(is_passed).count()
    }
}
