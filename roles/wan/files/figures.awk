# Reads ns-2's trace as it is written, and keeps only the packets that are under way.
# The fields are an event, its time, two nodes, the packet's type, and as 8 and 12 the flow's number and the packet's.
# Prints for each flow: sent, received, the first and last arrival, and the sums of delay and of its change in ms.
BEGIN {
    flows = split(sources, source)
    split(receivers, receiver)
}
$5 != "cbr" { next }
{ flow = $8 + 1 }
$1 == "+" && $3 == source[flow] && $2 >= begins_s && $2 < ends_s {
    sent_at[$12] = $2
    sent[flow]++
}
$1 == "d" { delete sent_at[$12] }
$1 == "r" && $4 == receiver[flow] && $12 in sent_at {
    delay = 1000 * ($2 - sent_at[$12])
    delete sent_at[$12]
    if (received[flow]++)
        changes[flow] += delay > previous[flow] ? delay - previous[flow] : previous[flow] - delay
    else
        first[flow] = $2
    last[flow] = $2
    previous[flow] = delay
    delays[flow] += delay
}
END {
    for (flow = 1; flow <= flows; flow++)
        printf "%.0f %.0f %.17g %.17g %.17g %.17g\n",
            sent[flow], received[flow], first[flow], last[flow], delays[flow], changes[flow]
}
