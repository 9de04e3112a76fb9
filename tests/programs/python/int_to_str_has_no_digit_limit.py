# stdout: "6021 True\n"
text = str(2**20000)
print(len(text), int(text) == 2**20000)
