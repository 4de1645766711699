from shapelens.formats.lite.operators import TABLE
from shapelens.rules import control
from shapelens.rules.sources import Inputs
from shapelens.rules.table import CONTROL, PLUMBING

bind = TABLE.binder(PLUMBING)
bind("Depend", control.identity)

bind = TABLE.binder(CONTROL)
bind("Call", control.call, arguments=Inputs(1))
bind("PartialFusion", control.partial, arguments=Inputs(1))
bind("Switch", control.switch)
bind("SwitchLayer", control.switch_layer, functions=Inputs(1))
