from shapelens.formats.mindir.operators import TABLE
from shapelens.rules import control
from shapelens.rules.sources import Attr, Inputs
from shapelens.rules.table import CONTROL, PLUMBING

bind = TABLE.binder(PLUMBING)
bind("Constant", control.identity, x=Attr("value"))
bind("Depend Return return", control.identity)
bind("Load", control.identity, may_change=True)
bind("UpdateState", control.update_state)
bind("MakeTuple make_tuple RealMakeTuple", control.make_tuple, items=Inputs())
bind("MakeList make_list", control.make_tuple, items=Inputs(), is_list=True)
bind("TupleGetItem tuple_getitem RealTupleGetItem ListGetItem list_getitem", control.get_item)

bind = TABLE.binder(CONTROL)
bind("Call", control.call, arguments=Inputs(1))
bind("Partial partial", control.partial, arguments=Inputs(1))
bind("Switch switch", control.switch)
bind("SwitchLayer switch_layer", control.switch_layer)
bind("J", control.gradient)
