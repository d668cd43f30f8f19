from tests.support.scripted import python

A_WEEK_PASSES = """
import time
real = time.monotonic, time.time
time.monotonic, time.time = (lambda clock=clock: clock() + 7 * 86_400 for clock in real)
time.sleep(0.5)
print("finished")
"""


def test_no_time_limit_cuts_the_agents_code(kernel, service):
    service.say(python(A_WEEK_PASSES), "Done.")
    assert kernel.run("%agent --auto Train the model").ok
    assert service.last("tool").startswith("finished")
