"""Reads a trace with Perfetto's own message classes, and prints its slices, flows and counters as JSON.

It fails where Perfetto's importer would lose or misplace something.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TracePacket, TrackEvent


def parse(data):
    trace = Trace.FromString(data)
    size = trace.ByteSize()
    trace.DiscardUnknownFields()
    assert trace.ByteSize() == size, "some field numbers are not Perfetto's"
    assert trace.packet[0].sequence_flags & TracePacket.SEQ_INCREMENTAL_STATE_CLEARED
    assert {packet.trusted_packet_sequence_id for packet in trace.packet} == {1}
    return trace


def describe(event, interned):
    """The facts of a slice's beginning. Whatever it names must have been sent before."""
    facts = {
        "name": interned["event_names", event.name_iid].name,
        "category": interned["event_categories", event.category_iids[0]].name,
        "details": {},
    }
    for detail in event.debug_annotations:
        value = detail.int_value
        if detail.WhichOneof("value") != "int_value":
            value = interned["debug_annotation_string_values", detail.string_value_iid].str.decode()
        facts["details"][interned["debug_annotation_names", detail.name_iid].name] = value
    if event.HasField("source_location_iid"):
        location = interned["source_locations", event.source_location_iid]
        facts["source"] = [location.file_name, location.line_number]
    return facts


def read_packets(trace):
    """The path of names to each track, the counter tracks, and the events as written."""
    paths, counters, interned, events = {0: []}, set(), {}, []
    for packet in trace.packet:
        for field, entries in packet.interned_data.ListFields():
            interned.update({(field.name, entry.iid): entry for entry in entries})
        if packet.HasField("track_descriptor"):
            track = packet.track_descriptor
            assert track.uuid not in paths, "a track is declared twice"
            paths[track.uuid] = [*paths[track.parent_uuid], track.name]
            if track.HasField("counter"):
                counters.add(track.uuid)
        if packet.HasField("track_event"):
            event = packet.track_event
            assert event.track_uuid in paths, "an event comes before its track"
            assert (event.type == TrackEvent.TYPE_COUNTER) == (event.track_uuid in counters)
            facts = describe(event, interned) if event.type == TrackEvent.TYPE_SLICE_BEGIN else None
            events.append((packet.timestamp, event, facts))
    return paths, events


def note_intended_ends(events):
    """Pairs beginnings and ends in the order in which they were written."""
    stacks = defaultdict(list)
    for time, event, facts in events:
        if facts:
            stacks[event.track_uuid].append(facts)
        elif event.type == TrackEvent.TYPE_SLICE_END:
            stacks[event.track_uuid].pop()["end"] = time


def replay(paths, events):
    """Sorts by time as the importer does. An end then closes the wrong slice unless all of them nest."""
    slices, flows, counters = [], [], defaultdict(list)
    stacks, open_flows, passed_on = defaultdict(list), {}, set()
    for time, event, facts in sorted(events, key=lambda entry: entry[0]):
        track = event.track_uuid
        if facts:
            facts.update(begin=time, track=paths[track], lane=track)
            flows += [[open_flows.pop(flow), len(slices)] for flow in event.terminating_flow_ids]
            for flow in filter(open_flows.__contains__, event.flow_ids):
                flows.append([open_flows[flow], len(slices)])
                passed_on.add(flow)
            open_flows.update({flow: len(slices) for flow in event.flow_ids})
            stacks[track].append(facts)
            slices.append(facts)
        elif event.type == TrackEvent.TYPE_SLICE_END:
            assert stacks[track].pop()["end"] == time, f"slices do not nest on {paths[track]} at {time}"
        else:
            counters["/".join(paths[track][1:])].append([time, event.double_counter_value])
    assert open_flows.keys() <= passed_on, "a flow leads nowhere"
    assert not any(stacks.values()), "a slice never ends"
    return {"slices": slices, "flows": flows, "counters": counters}


def main():
    paths, events = read_packets(parse(Path(sys.argv[1]).read_bytes()))
    note_intended_ends(events)
    print(json.dumps(replay(paths, events)))


if __name__ == "__main__":
    main()
