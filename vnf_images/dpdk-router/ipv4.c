/* IPv4 validation and forwarding, after RFC 1812 section 5.2. Options pass unread. */
#include "flows.h"

static const bool reserved_starts[256] = { [0] = true, [127] = true, [224 ... 255] = true };

/* Neither a source nor a destination that may be forwarded (RFC 1812 section 5.3.7). */
static bool
is_martian(const struct router *router, uint32_t address)
{
	if (reserved_starts[address >> 24])
		return true;
	for (uint16_t id = 0; id < router->port_count; id++) {
		const struct port *port = &router->ports[id];

		/* A /31 or a /32 has no broadcast address. */
		if (address == (port->address | ~port->mask) && ~port->mask > 1)
			return true;
	}
	return false;
}

static bool
is_ours(const struct router *router, uint32_t address)
{
	for (uint16_t id = 0; id < router->port_count; id++)
		if (router->ports[id].address == address)
			return true;
	return false;
}

static void
decrement_ttl(struct rte_ipv4_hdr *ip)
{
	/* RFC 1624: the TTL's word falls by 0x0100, so the checksum rises by as much. */
	const uint16_t checksum = ip->hdr_checksum;

	ip->hdr_checksum = checksum + RTE_BE16(0x0100) + (checksum >= 0xffff - RTE_BE16(0x0100));
	ip->time_to_live--;
}

static struct next_hop
neighbour_for(const struct router *router, uint32_t destination)
{
	const struct next_hop *hop = route_find(router, destination);

	if (unlikely(hop == NULL))
		return (struct next_hop){ 0 };
	return (struct next_hop){ hop->gateway ? hop->gateway : destination, hop->port };
}

void
ipv4_forward(struct router *router, uint16_t port, struct next_hop to, struct rte_mbuf **frames, uint16_t count)
{
	if (router->flows != NULL && port == LAN && to.port == WAN)
		count = filter_frames(router, LAN, IPV4, frames, count);
	for (uint16_t i = 0; i < count; i++)
		decrement_ttl(ipv4_of(frames[i]));
	router->forwarded += count;
	neighbour_output(router, ipv4_station(to.port, to.gateway), frames, count);
}

/* Times 0xffff's inverse modulo 2^64, a multiple gives its quotient, and any other number something larger. */
static bool
is_multiple_of_ffff(uint64_t number)
{
	return number * 0xfffefffefffeffff <= UINT64_MAX / 0xffff;
}

static bool
has_sound_checksum(const struct rte_ipv4_hdr *ip, uint32_t header_bytes)
{
	typedef uint32_t __attribute__((may_alias, aligned(1))) word;
	const word *words = (const word *)ip;

	if (unlikely(header_bytes != sizeof(*ip)))
		return rte_raw_cksum(ip, header_bytes) == 0xffff;
	/* Words of any width give the same sum modulo 0xffff (RFC 1071). The version keeps it from being 0. */
	return is_multiple_of_ffff((uint64_t)words[0] + words[1] + words[2] + words[3] + words[4]);
}

/* Returns why the frame must be dropped, or DROP_REASON_COUNT. */
static enum drop_reason
find_fault(const struct router *router, struct rte_mbuf *frame)
{
	const struct rte_ipv4_hdr *ip = ipv4_of(frame);
	uint32_t available = frame->data_len - sizeof(struct rte_ether_hdr);

	if (available < sizeof(*ip))
		return DROP_truncated;

	uint32_t header_bytes = rte_ipv4_hdr_len(ip), total_bytes = rte_be_to_cpu_16(ip->total_length);

	if (ip->version_ihl >> 4 != 4 || header_bytes < sizeof(*ip) || total_bytes < header_bytes)
		return DROP_bad_header;
	if (total_bytes > available)
		return DROP_truncated;
	if (!has_sound_checksum(ip, header_bytes))
		return DROP_bad_checksum;
	if (!rte_is_unicast_ether_addr(&ether_of(frame)->dst_addr) ||
	    is_martian(router, rte_be_to_cpu_32(ip->src_addr)) ||
	    is_martian(router, rte_be_to_cpu_32(ip->dst_addr)) ||
	    is_ours(router, rte_be_to_cpu_32(ip->src_addr)))
		return DROP_martian;
	return DROP_REASON_COUNT;
}

/* True for nearly every frame, and only for one that is_to_forward() would pass. */
static __rte_always_inline bool
is_ordinary(const struct router *router, struct rte_mbuf *frame)
{
	const struct rte_ipv4_hdr *ip = ipv4_of(frame);
	const int32_t payload_room = frame->data_len - (int32_t)(sizeof(struct rte_ether_hdr) + sizeof(*ip));

	if (unlikely(payload_room < 0))
		return false;

	const uint32_t source = rte_be_to_cpu_32(ip->src_addr), destination = rte_be_to_cpu_32(ip->dst_addr);

	return likely(ip->version_ihl == RTE_IPV4_VHL_DEF) && likely(ip->time_to_live > 1) &&
	       likely(rte_be_to_cpu_16(ip->total_length) - (uint32_t)sizeof(*ip) <= (uint32_t)payload_room) &&
	       likely(!(reserved_starts[source >> 24] | reserved_starts[destination >> 24] |
			router->special_endings[source % ENDINGS] | router->special_endings[destination % ENDINGS])) &&
	       likely(has_sound_checksum(ip, sizeof(*ip)));
}

static __rte_noinline bool
is_to_forward(const struct router *router, struct rte_mbuf *frame)
{
	const struct rte_ipv4_hdr *ip = ipv4_of(frame);

	return find_fault(router, frame) == DROP_REASON_COUNT && ip->time_to_live > 1 &&
	       !is_ours(router, rte_be_to_cpu_32(ip->dst_addr));
}

/* The same destination MAC and type. */
static __rte_always_inline bool
is_addressed_alike(const struct rte_ether_hdr *ether, uint64_t first_bytes)
{
	uint64_t bytes;

	memcpy(&bytes, ether, sizeof(bytes));
	return ((bytes ^ first_bytes) & RTE_BE64(0xffffffffffff0000)) == 0 &&
	       ether->ether_type == RTE_BE16(RTE_ETHER_TYPE_IPV4);
}

/* Nothing is written meanwhile, so the lookups overlap, and what all frames share stays in registers. */
__rte_noinline uint16_t
ipv4_route(const struct router *router, struct rte_mbuf **frames, uint16_t count, struct next_hop *to)
{
	if (unlikely(!is_ordinary(router, frames[0])) && !is_to_forward(router, frames[0]))
		return 0;

	const uint32_t first = rte_be_to_cpu_32(ipv4_of(frames[0])->dst_addr);
	const struct next_hop *hop = route_find(router, first);
	unsigned int run = 1;
	uint64_t first_bytes;

	if (unlikely(hop == NULL))
		return 0;
	memcpy(&first_bytes, ether_of(frames[0]), sizeof(first_bytes));
	for (const bool is_connected = hop->gateway == 0; run < count; run++) {
		struct rte_mbuf *frame = frames[run];

		if (unlikely(frame->nb_segs != 1 || !is_ordinary(router, frame) ||
			     !is_addressed_alike(ether_of(frame), first_bytes)))
			break;

		const uint32_t destination = rte_be_to_cpu_32(ipv4_of(frame)->dst_addr);

		if (unlikely(is_connected ? destination != first : route_find(router, destination) != hop))
			break;
	}
	*to = (struct next_hop){ hop->gateway ? hop->gateway : first, hop->port };
	return run;
}

bool
ipv4_needs_flow(const struct router *router, struct rte_mbuf *frame)
{
	struct rte_ipv4_hdr *ip = ipv4_of(frame);

	return ether_is_for(&router->ports[WAN], frame, RTE_BE16(RTE_ETHER_TYPE_IPV4)) &&
	       find_fault(router, frame) == DROP_REASON_COUNT &&
	       !(icmp_is_echo_request(ip) && is_ours(router, rte_be_to_cpu_32(ip->dst_addr)));
}

void
ipv4_input(struct router *router, uint16_t port, struct rte_mbuf *frame)
{
	enum drop_reason fault = find_fault(router, frame);

	if (fault != DROP_REASON_COUNT) {
		drop(router, frame, fault);
	} else if (is_ours(router, rte_be_to_cpu_32(ipv4_of(frame)->dst_addr))) {
		icmp_input(router, frame);
	} else if (route_find(router, rte_be_to_cpu_32(ipv4_of(frame)->dst_addr)) == NULL) {
		icmp_report(router, port, frame, ICMP_DEST_UNREACH);
		drop(router, frame, DROP_no_route);
	} else {
		icmp_report(router, port, frame, ICMP_TIME_EXCEEDED);
		drop(router, frame, DROP_ttl_expired);
	}
}

/* Sends the ICMP message that lies after room for a plain IPv4 header. */
void
ipv4_originate(struct router *router, struct rte_mbuf *frame, uint32_t source, uint32_t destination,
	       uint16_t icmp_bytes)
{
	const struct next_hop to = neighbour_for(router, destination);
	struct rte_ipv4_hdr *ip = ipv4_of(frame);

	if (to.gateway == 0) {
		drop(router, frame, DROP_no_route);
		return;
	}
	ether_of(frame)->ether_type = RTE_BE16(RTE_ETHER_TYPE_IPV4);
	*ip = (struct rte_ipv4_hdr){
		.version_ihl = RTE_IPV4_VHL_DEF,
		.total_length = rte_cpu_to_be_16(sizeof(*ip) + icmp_bytes),
		.fragment_offset = RTE_BE16(RTE_IPV4_HDR_DF_FLAG),
		.time_to_live = OWN_TTL,
		.next_proto_id = IPPROTO_ICMP,
		.src_addr = rte_cpu_to_be_32(source),
		.dst_addr = rte_cpu_to_be_32(destination),
	};
	ip->hdr_checksum = rte_ipv4_cksum(ip);
	frame->data_len = frame->pkt_len = sizeof(struct rte_ether_hdr) + sizeof(*ip) + icmp_bytes;
	neighbour_output(router, ipv4_station(to.port, to.gateway), &frame, 1);
}
