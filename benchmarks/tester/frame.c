#include "frame.h"

#include <netinet/in.h>

#define IP_DONT_FRAGMENT 0x4000
#define IP_FRAGMENT_BITS 0x3fff
#define WARMUP_BIT 0x80

/* In the machine's byte order and 32 bits at a time, which gives the same sum (RFC 1071). */
static inline uint64_t
sum_bytes(const uint8_t *data, uint32_t length)
{
	uint64_t sum = 0;
	uint32_t word;
	uint16_t half;

	for (; length >= sizeof(word); data += sizeof(word), length -= sizeof(word)) {
		memcpy(&word, data, sizeof(word));
		sum += word;
	}
	if (length >= sizeof(half)) {
		memcpy(&half, data, sizeof(half));
		sum += half;
	}
	return length % 2 ? sum + htobe16((uint16_t)(data[length - 1] << 8)) : sum;
}

static inline uint16_t
fold(uint64_t sum)
{
	uint32_t word = (uint32_t)((sum + (sum >> 32 | sum << 32)) >> 32);

	return (uint16_t)((word + (word >> 16 | word << 16)) >> 16);
}

static inline uint64_t
sum_pseudo_header(const uint8_t *ip, uint32_t udp_bytes)
{
	return sum_bytes(ip + 12, 8) + htobe16(IPPROTO_UDP) + htobe16((uint16_t)udp_bytes);
}

/* The payload may be cut short, where the rest is zeros. */
static inline uint64_t
sum_ip6(const uint8_t *ip, uint32_t payload_bytes)
{
	return sum_bytes(ip + IP6_SOURCE, 2 * IP6_BYTES + payload_bytes) + htobe16(ip[6]) + htobe16(load_be16(ip + 4));
}

static void
build_ipv4(struct frame *frame, const struct flows *flows, uint16_t udp_bytes)
{
	uint8_t *ip = frame->headers + ETH_HEADER_BYTES;

	ip[0] = 0x45;
	ip[1] = (uint8_t)(flows->dscp << 2);
	store_be16(ip + 2, udp_bytes + IP_HEADER_BYTES);
	store_be16(ip + 6, IP_DONT_FRAGMENT);
	ip[8] = FRAME_TTL;
	ip[9] = IPPROTO_UDP;
	store_be32(ip + 12, flows->source.address);
	store_be32(ip + 16, flows->destination.address);
	frame->ip_sum = be16toh(fold(sum_bytes(ip, IP_HEADER_BYTES)));
	store_be16(ip + 10, (uint16_t)~frame->ip_sum);
	frame->udp_sum = be16toh(fold(sum_pseudo_header(ip, udp_bytes) + sum_bytes(ip + IP_HEADER_BYTES, UDP_HEADER_BYTES)));
}

static void
build_ipv6(struct frame *frame, const struct flows *flows, uint16_t udp_bytes)
{
	uint8_t *ip = frame->headers + ETH_HEADER_BYTES;

	store_be16(ip, (uint16_t)(0x6000 | flows->dscp << 6));
	store_be16(ip + 4, udp_bytes);
	ip[6] = IPPROTO_UDP;
	ip[7] = FRAME_TTL;
	memcpy(ip + IP6_SOURCE, flows->source.address6, IP6_BYTES);
	memcpy(ip + IP6_DESTINATION, flows->destination.address6, IP6_BYTES);
	frame->udp_sum = be16toh(fold(sum_ip6(ip, UDP_HEADER_BYTES)));
}

void
frame_build(struct frame *frame, const struct flows *flows, unsigned int size)
{
	const uint8_t udp_offset = flows->ipv6 ? UDP6_OFFSET : UDP_OFFSET;
	const uint16_t udp_bytes = (uint16_t)(size - FCS_BYTES - udp_offset);
	uint8_t *udp = frame->headers + udp_offset;

	*frame = (struct frame){ .length = size - FCS_BYTES, .udp_offset = udp_offset, .spread = flows->spread };
	memcpy(frame->headers, flows->destination.mac, MAC_BYTES);
	memcpy(frame->headers + MAC_BYTES, flows->source.mac, MAC_BYTES);
	store_be16(frame->headers + ETH_TYPE_OFFSET, flows->ipv6 ? ETH_TYPE_IPV6 : ETH_TYPE_IPV4);
	store_be16(udp, flows->source_port);
	store_be16(udp + 2, flows->destination_port);
	store_be16(udp + 4, udp_bytes);
	(flows->ipv6 ? build_ipv6 : build_ipv4)(frame, flows, udp_bytes);
}

uint16_t
frame_ip6_checksum(const uint8_t *ip)
{
	return (uint16_t)~be16toh(fold(sum_ip6(ip, load_be16(ip + 4))));
}

uint16_t
frame_ip_checksum(const uint8_t *ip)
{
	return (uint16_t)~be16toh(fold(sum_bytes(ip, IP_HEADER_BYTES)));
}

void
frame_copy(uint8_t *data, const struct frame *frame)
{
	enum { FIRST = 48 }; /* the shortest frame has no room for all of them */

	memcpy(data, frame->headers, FIRST);
	if (frame->length > FIRST + SIGNATURE_BYTES)
		memcpy(data + FIRST, frame->headers + FIRST, sizeof(frame->headers) - FIRST);
	if (frame->length > sizeof(frame->headers) + SIGNATURE_BYTES)
		memset(data + sizeof(frame->headers), 0, frame->length - sizeof(frame->headers));
}

void
frame_leave_to_offload(uint8_t *data, uint32_t length)
{
	uint8_t *ip = data + ETH_HEADER_BYTES;

	store_be16(ip + 2, (uint16_t)(length - ETH_HEADER_BYTES));
	store_be16(data + UDP_OFFSET + 4, (uint16_t)(length - UDP_OFFSET));
	store_be16(data + UDP_OFFSET + 6, be16toh(fold(sum_pseudo_header(ip, length - UDP_OFFSET))));
}

/* Returns what the flow adds to the UDP checksum. */
static uint32_t
set_flow(uint8_t *data, const struct frame *frame, uint32_t flow)
{
	const bool ipv4 = frame->udp_offset == UDP_OFFSET;
	const unsigned int counted = ETH_HEADER_BYTES + (ipv4 ? 16 : IP6_DESTINATION + 4);

	store_be16(data + frame->udp_offset, (uint16_t)(load_be16(frame->headers + frame->udp_offset) - flow));
	if (!frame->spread)
		return 0xffff - flow;
	store_be32(data + counted, load_be32(frame->headers + counted) + flow);
	if (ipv4)
		store_be16(data + ETH_HEADER_BYTES + 10, (uint16_t)~fold(frame->ip_sum + flow));
	return 0; /* the address gains what the port loses */
}

void
frame_sign(uint8_t *data, const struct frame *frame, uint32_t flow, const struct signature *signature)
{
	uint8_t *tail = data + frame->length - SIGNATURE_BYTES;
	uint32_t marks = signature->tag << 8 | signature->stream | (signature->warmup ? WARMUP_BIT : 0);
	uint64_t sent_ns = (uint64_t)signature->sent_ns;
	uint64_t sum = marks + signature->sequence + (sent_ns >> 32) + (uint32_t)sent_ns;

	/* At an odd offset each byte falls in the other half of its word. */
	if (frame->length % 2)
		sum <<= 8;
	if (flow != 0)
		sum += set_flow(data, frame, flow);

	uint16_t checksum = (uint16_t)~fold(sum + frame->udp_sum);

	store_be32(tail, marks);
	store_be16(tail + 4, (uint16_t)(signature->sequence >> 32));
	store_be32(tail + 6, (uint32_t)signature->sequence);
	store_be64(tail + 10, sent_ns);
	store_be16(data + frame->udp_offset + 6, checksum ? checksum : 0xffff);
}

/* RFC 1624. */
static uint16_t
adjusted(const uint8_t *checksum, uint64_t growth)
{
	return (uint16_t)~fold((uint16_t)~load_be16(checksum) + growth);
}

void
frame_redirect(uint8_t *data, struct mapping to)
{
	uint8_t *ip = data + ETH_HEADER_BYTES, *udp = data + UDP_OFFSET;
	const uint64_t growth = (uint64_t)~load_be32(ip + 16) + to.address;
	const uint16_t checksum = adjusted(udp + 6, growth + (uint16_t)~load_be16(udp + 2) + to.port);

	store_be16(ip + 10, adjusted(ip + 10, growth));
	store_be32(ip + 16, to.address);
	store_be16(udp + 2, to.port);
	store_be16(udp + 6, checksum ? checksum : 0xffff);
}

struct mapping
frame_source(const uint8_t *data)
{
	const uint8_t *ip = data + ETH_HEADER_BYTES;

	if (load_be16(data + ETH_TYPE_OFFSET) == ETH_TYPE_IPV6)
		return (struct mapping){ UINT32_MAX, load_be16(data + UDP6_OFFSET) };
	return (struct mapping){ load_be32(ip + 12), load_be16(ip + (ip[0] & 0x0fu) * 4) };
}

static inline bool
is_intact(const uint8_t *ip, uint32_t header_bytes, uint32_t ip_bytes)
{
	const uint8_t *udp = ip + header_bytes;
	uint32_t udp_bytes = ip_bytes - header_bytes;

	return fold(sum_bytes(ip, header_bytes)) == 0xffff &&
	       (fold(sum_pseudo_header(ip, udp_bytes) + sum_bytes(udp, udp_bytes)) == 0xffff ||
		load_be16(udp + 6) == 0);
}

static inline bool
is_of_trial(const uint8_t *tail, uint32_t first_tag)
{
	return (load_be32(tail) >> 8) - first_tag < SIGNATURE_TAGS;
}

static inline struct signature
read_signature(const uint8_t *tail)
{
	return (struct signature){
		.tag = load_be32(tail) >> 8,
		.stream = tail[3] & ~WARMUP_BIT,
		.warmup = tail[3] & WARMUP_BIT,
		.sequence = (uint64_t)load_be16(tail + 4) << 32 | load_be32(tail + 6),
		.sent_ns = (int64_t)load_be64(tail + 10),
	};
}

static inline enum frame_verdict
parse_ipv6(const uint8_t *data, uint32_t length, uint32_t first_tag, struct parsed_frame *parsed)
{
	const uint8_t *ip = data + ETH_HEADER_BYTES;
	const uint32_t end = UDP6_OFFSET + load_be16(ip + 4);

	if (load_be16(data + ETH_TYPE_OFFSET) != ETH_TYPE_IPV6 || ip[0] >> 4 != 6 || ip[6] != IPPROTO_UDP ||
	    end > length || end < FRAME6_SIZE_MIN - FCS_BYTES || !is_of_trial(data + end - SIGNATURE_BYTES, first_tag))
		return FRAME_FOREIGN;
	if (frame_ip6_checksum(ip) != 0)
		return FRAME_CORRUPT;
	*parsed = (struct parsed_frame){ read_signature(data + end - SIGNATURE_BYTES), ip[7], load_be16(ip) >> 6 & 0x3f };
	return FRAME_SIGNED;
}

enum frame_verdict
frame_parse(const uint8_t *data, uint32_t length, uint32_t first_tag, struct parsed_frame *parsed)
{
	enum { SMALLEST = IP_HEADER_BYTES + UDP_HEADER_BYTES + SIGNATURE_BYTES };

	if (length < FRAME_SIZE_MIN - FCS_BYTES)
		return FRAME_FOREIGN;
	if (load_be16(data + ETH_TYPE_OFFSET) != ETH_TYPE_IPV4)
		return parse_ipv6(data, length, first_tag, parsed);

	const uint8_t *ip = data + ETH_HEADER_BYTES;
	uint32_t header_bytes = (ip[0] & 0x0fu) * 4;
	uint32_t ip_bytes = load_be16(ip + 2);
	/* Where frames come fastest, constant lengths let the compiler leave out the loops. */
	bool smallest = ip[0] == 0x45 && ip_bytes == SMALLEST;

	if (!smallest && (ip[0] >> 4 != 4 || header_bytes < IP_HEADER_BYTES || ip_bytes > length - ETH_HEADER_BYTES ||
			  ip_bytes < header_bytes + UDP_HEADER_BYTES + SIGNATURE_BYTES))
		return FRAME_FOREIGN;

	const uint8_t *tail = ip + ip_bytes - SIGNATURE_BYTES;

	if (ip[9] != IPPROTO_UDP || load_be16(ip + 6) & IP_FRAGMENT_BITS || !is_of_trial(tail, first_tag))
		return FRAME_FOREIGN;
	if (!(smallest ? is_intact(ip, IP_HEADER_BYTES, SMALLEST) : is_intact(ip, header_bytes, ip_bytes)))
		return FRAME_CORRUPT;
	*parsed = (struct parsed_frame){ read_signature(tail), ip[8], ip[1] >> 2 };
	return FRAME_SIGNED;
}

typedef uint8_t bytes16 __attribute__((vector_size(16)));
typedef uint64_t words2 __attribute__((vector_size(16)));

static inline bytes16
load_16(const uint8_t *from)
{
	bytes16 value;

	memcpy(&value, from, sizeof(value));
	return value;
}

enum { SOURCE_PORT = UDP_OFFSET, CHECKSUM = UDP_OFFSET + 6, NUMBER = UDP_OFFSET + UDP_HEADER_BYTES + 6 };

static inline uint64_t
sum_varying(const uint8_t *data)
{
	return sum_bytes(data + SOURCE_PORT, 2) + sum_bytes(data + CHECKSUM, 2) + sum_bytes(data + NUMBER, 4);
}

bool
frame_is_smallest(const uint8_t *data, uint32_t length)
{
	return length == FRAME_SIZE_MIN - FCS_BYTES && load_be16(data + CHECKSUM) != 0;
}

/* All else is the same, so its checksum is right if the fields that differ add up as the first's do. */
bool
frame_follows(const uint8_t *data, const uint8_t *first, uint32_t distance)
{
	static const bytes16 of_udp = { 0xff, 0xff, 0, 0, 0xff, 0xff, 0xff, 0xff, 0, 0, 0xff, 0xff };
	static const bytes16 of_tail = { 0xff, 0xff, 0xff, 0xff, 0, 0, 0, 0, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff };
	const words2 changes = (words2)((load_16(data) ^ load_16(first)) | (load_16(data + 16) ^ load_16(first + 16)) |
					((load_16(data + 32) ^ load_16(first + 32)) & of_udp) |
					((load_16(data + 44) ^ load_16(first + 44)) & of_tail));

	return (changes[0] | changes[1]) == 0 && load_be32(data + NUMBER) == (uint64_t)load_be32(first + NUMBER) + distance &&
	       (sum_varying(data) + (0xffff - sum_varying(first) % 0xffff)) % 0xffff == 0;
}
