<?xml version='1.0' encoding='utf-8'?>
<testsuites>
  <testsuite name="nightly" tests="12" failures="0">
    <testcase classname="single.256" name="baseline" />
    <testcase classname="single.256" name="tuned" />
    <testcase classname="single.256" name="baseline again" />
    <testcase classname="single.imix" name="baseline" />
    <testcase classname="single.imix" name="tuned" />
    <testcase classname="single.imix" name="baseline again" />
    <testcase classname="chain.256" name="baseline" />
    <testcase classname="chain.256" name="tuned" />
    <testcase classname="chain.256" name="baseline again" />
    <testcase classname="chain.imix" name="baseline" />
    <testcase classname="chain.imix" name="tuned" />
    <testcase classname="chain.imix" name="baseline again" />
  </testsuite>
  <testsuite tests="24" failures="0" skipped="8" name="nightly: gates">
    <testcase classname="single.256" name="gate 1: baseline loss max" />
    <testcase classname="single.256" name="gate 1: tuned loss max" />
    <testcase classname="single.imix" name="gate 1: baseline loss max" />
    <testcase classname="single.imix" name="gate 1: tuned loss max" />
    <testcase classname="chain.256" name="gate 1: baseline loss max" />
    <testcase classname="chain.256" name="gate 1: tuned loss max" />
    <testcase classname="chain.imix" name="gate 1: baseline loss max" />
    <testcase classname="chain.imix" name="gate 1: tuned loss max" />
    <testcase classname="single.256" name="gate 2: tuned latency_p99 max" />
    <testcase classname="single.imix" name="gate 2: tuned latency_p99 max" />
    <testcase classname="chain.256" name="gate 2: tuned latency_p99 max" />
    <testcase classname="chain.imix" name="gate 2: tuned latency_p99 max" />
    <testcase classname="single.256" name="gate 3: tuned latency_mean max_ratio" />
    <testcase classname="single.imix" name="gate 3: tuned latency_mean max_ratio" />
    <testcase classname="chain.256" name="gate 3: tuned latency_mean max_ratio" />
    <testcase classname="chain.imix" name="gate 3: tuned latency_mean max_ratio" />
    <testcase classname="single.256" name="gate 4: baseline latency_p50 max_slowdown">
      <skipped message="gate 4: baseline, single, 256: latency_p50 has a limit of 1.2 × the accepted run; no run is accepted yet." />
    </testcase>
    <testcase classname="single.256" name="gate 4: tuned latency_p50 max_slowdown">
      <skipped message="gate 4: tuned, single, 256: latency_p50 has a limit of 1.2 × the accepted run; no run is accepted yet." />
    </testcase>
    <testcase classname="single.imix" name="gate 4: baseline latency_p50 max_slowdown">
      <skipped message="gate 4: baseline, single, imix: latency_p50 has a limit of 1.2 × the accepted run; no run is accepted yet." />
    </testcase>
    <testcase classname="single.imix" name="gate 4: tuned latency_p50 max_slowdown">
      <skipped message="gate 4: tuned, single, imix: latency_p50 has a limit of 1.2 × the accepted run; no run is accepted yet." />
    </testcase>
    <testcase classname="chain.256" name="gate 4: baseline latency_p50 max_slowdown">
      <skipped message="gate 4: baseline, chain, 256: latency_p50 has a limit of 1.2 × the accepted run; no run is accepted yet." />
    </testcase>
    <testcase classname="chain.256" name="gate 4: tuned latency_p50 max_slowdown">
      <skipped message="gate 4: tuned, chain, 256: latency_p50 has a limit of 1.2 × the accepted run; no run is accepted yet." />
    </testcase>
    <testcase classname="chain.imix" name="gate 4: baseline latency_p50 max_slowdown">
      <skipped message="gate 4: baseline, chain, imix: latency_p50 has a limit of 1.2 × the accepted run; no run is accepted yet." />
    </testcase>
    <testcase classname="chain.imix" name="gate 4: tuned latency_p50 max_slowdown">
      <skipped message="gate 4: tuned, chain, imix: latency_p50 has a limit of 1.2 × the accepted run; no run is accepted yet." />
    </testcase>
  </testsuite>
</testsuites>
