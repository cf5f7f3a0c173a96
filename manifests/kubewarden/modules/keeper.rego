# Denies an object that lacks the label which the setting `label` names. keeper.wat is the same for real Kubewarden.
package keeper

violation[{"msg": "label must be given"}] {
  not input.settings.label
}

violation[{"msg": "the keeper policy misses a label"}] {
  object := input.request.object
  not object.metadata.labels[input.settings.label]
}
