from shapelens_cli.shapes import shapes_command

command = shapes_command("symbolic", "Give every shape as a formula, and the legal input sizes.", formulas=True)
