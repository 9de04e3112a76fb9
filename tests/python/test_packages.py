"""`packages=`, wherever it is taken."""

import pickle

import pytest

import gradebox

ADDER_PROGRAM = "import adder; adder.add()"


def test_numpy_is_in_the_wheel():
    assert gradebox.run("import numpy; print(numpy.arange(5).sum())").stdout == "10\n"


def test_only_the_calls_that_name_packages_have_them(add, packages):
    assert gradebox.run(ADDER_PROGRAM, "1 2", packages=packages).stdout == "3\n"
    assert "ModuleNotFoundError" in gradebox.run(ADDER_PROGRAM, "1 2").stderr
    assert gradebox.grade(add, ADDER_PROGRAM, packages=str(packages)).passed
    assert gradebox.grade_many([(add, ADDER_PROGRAM)], packages=gradebox.Packages(packages))[
        0
    ].passed
    assert gradebox.compute_score("any", ADDER_PROGRAM, add, packages=packages) == 1.0
    env = pickle.loads(pickle.dumps(gradebox.ToolEnv(packages=packages)))
    env.reset(**add)
    env.submit(ADDER_PROGRAM)
    assert env.get_reward() == 1.0


def test_a_path_is_read_at_each_call_and_a_reward_function_keeps_its_copy(add, packages):
    reward = gradebox.reward_function(packages=packages)
    (packages / "adder" / "__init__.py").write_text("def add(): print('changed')")
    assert gradebox.run(ADDER_PROGRAM, packages=packages).stdout == "changed\n"
    assert reward([ADDER_PROGRAM], problem=[add]) == [1.0]
    with pytest.raises(ValueError, match="does not hold the packages"):
        pickle.loads(pickle.dumps(reward))


def test_an_invalid_directory_is_refused(packages, url):
    with pytest.raises(ValueError, match="packages: .*itself a package"):
        gradebox.run("", packages=packages / "adder")
    with pytest.raises(FileNotFoundError, match="absent"):
        gradebox.Packages(packages / "absent")
    with pytest.raises(ValueError, match="packages is set by the server"):
        gradebox.Client(url).run("", packages=packages)
