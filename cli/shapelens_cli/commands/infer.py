from shapelens_cli.shapes import shapes_command

command = shapes_command("infer", "Give every tensor's shape at chosen input sizes.", formulas=False)
