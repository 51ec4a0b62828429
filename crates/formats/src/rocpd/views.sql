-- Optiq's details pane reads the first four views; people's queries read the others.
-- Every join names the GUID, as ids repeat from one partition to the next.

CREATE VIEW regions AS
SELECT it.id, it.guid, category.string AS category, label.string AS name, it.nid, process.pid, thread.tid,
       it.start, it."end", it."end" - it.start AS duration, it.event_id, event.stack_id,
       event.parent_stack_id, event.correlation_id AS corr_id, event.extdata, event.call_stack, event.line_info
FROM rocpd_region AS it
JOIN rocpd_event AS event ON event.id = it.event_id AND event.guid = it.guid
JOIN rocpd_string AS category ON category.id = event.category_id AND category.guid = it.guid
JOIN rocpd_string AS label ON label.id = it.name_id AND label.guid = it.guid
JOIN rocpd_info_process AS process ON process.id = it.pid AND process.guid = it.guid
JOIN rocpd_info_thread AS thread ON thread.id = it.tid AND thread.guid = it.guid;

CREATE VIEW kernels AS
SELECT it.id, it.guid, thread.tid, category.string AS category, region.string AS region,
       symbol.display_name AS name, it.nid, process.pid, agent.absolute_index AS agent_abs_index,
       agent.logical_index AS agent_log_index, agent.type_index AS agent_type_index, agent.type AS agent_type,
       symbol.code_object_id, it.kernel_id, it.dispatch_id, it.stream_id, it.queue_id,
       queue.name AS queue, stream.name AS stream, it.start, it."end", it."end" - it.start AS duration,
       it.grid_size_x AS grid_x, it.grid_size_y AS grid_y, it.grid_size_z AS grid_z,
       it.workgroup_size_x AS workgroup_x, it.workgroup_size_y AS workgroup_y, it.workgroup_size_z AS workgroup_z,
       it.group_segment_size AS lds_size, it.private_segment_size AS scratch_size,
       symbol.arch_vgpr_count AS vgpr_count, symbol.accum_vgpr_count, symbol.sgpr_count,
       symbol.group_segment_size AS static_lds_size, symbol.private_segment_size AS static_scratch_size,
       event.stack_id, event.parent_stack_id, event.correlation_id AS corr_id
FROM rocpd_kernel_dispatch AS it
JOIN rocpd_event AS event ON event.id = it.event_id AND event.guid = it.guid
JOIN rocpd_string AS category ON category.id = event.category_id AND category.guid = it.guid
JOIN rocpd_string AS region ON region.id = it.region_name_id AND region.guid = it.guid
JOIN rocpd_info_kernel_symbol AS symbol ON symbol.id = it.kernel_id AND symbol.guid = it.guid
JOIN rocpd_info_agent AS agent ON agent.id = it.agent_id AND agent.guid = it.guid
JOIN rocpd_info_queue AS queue ON queue.id = it.queue_id AND queue.guid = it.guid
JOIN rocpd_info_stream AS stream ON stream.id = it.stream_id AND stream.guid = it.guid
JOIN rocpd_info_process AS process ON process.id = it.pid AND process.guid = it.guid
JOIN rocpd_info_thread AS thread ON thread.id = it.tid AND thread.guid = it.guid;

CREATE VIEW memory_copies AS
SELECT it.id, it.guid, category.string AS category, it.nid, process.pid, thread.tid, it.start, it."end",
       it."end" - it.start AS duration, label.string AS name, region.string AS region_name, it.stream_id,
       it.queue_id, stream.name AS stream_name, queue.name AS queue_name, it.size,
       dst.name AS dst_device, dst.absolute_index AS dst_agent_abs_index, dst.logical_index AS dst_agent_log_index,
       dst.type_index AS dst_agent_type_index, dst.type AS dst_agent_type, it.dst_address,
       src.name AS src_device, src.absolute_index AS src_agent_abs_index, src.logical_index AS src_agent_log_index,
       src.type_index AS src_agent_type_index, src.type AS src_agent_type, it.src_address,
       event.stack_id, event.parent_stack_id, event.correlation_id AS corr_id
FROM rocpd_memory_copy AS it
JOIN rocpd_event AS event ON event.id = it.event_id AND event.guid = it.guid
JOIN rocpd_string AS category ON category.id = event.category_id AND category.guid = it.guid
JOIN rocpd_string AS label ON label.id = it.name_id AND label.guid = it.guid
JOIN rocpd_info_process AS process ON process.id = it.pid AND process.guid = it.guid
JOIN rocpd_info_thread AS thread ON thread.id = it.tid AND thread.guid = it.guid
LEFT JOIN rocpd_string AS region ON region.id = it.region_name_id AND region.guid = it.guid
LEFT JOIN rocpd_info_agent AS dst ON dst.id = it.dst_agent_id AND dst.guid = it.guid
LEFT JOIN rocpd_info_agent AS src ON src.id = it.src_agent_id AND src.guid = it.guid
LEFT JOIN rocpd_info_queue AS queue ON queue.id = it.queue_id AND queue.guid = it.guid
LEFT JOIN rocpd_info_stream AS stream ON stream.id = it.stream_id AND stream.guid = it.guid;

CREATE VIEW memory_allocations AS
SELECT it.id, it.guid, category.string AS category, it.nid, process.pid, thread.tid, it.start, it."end",
       it."end" - it.start AS duration, it.type, it.level, agent.name AS agent_name,
       agent.absolute_index AS agent_abs_index, agent.logical_index AS agent_log_index,
       agent.type_index AS agent_type_index, agent.type AS agent_type, it.address, it.size, it.queue_id,
       queue.name AS queue_name, it.stream_id, stream.name AS stream_name,
       event.stack_id, event.parent_stack_id, event.correlation_id AS corr_id
FROM rocpd_memory_allocate AS it
JOIN rocpd_event AS event ON event.id = it.event_id AND event.guid = it.guid
JOIN rocpd_string AS category ON category.id = event.category_id AND category.guid = it.guid
JOIN rocpd_info_process AS process ON process.id = it.pid AND process.guid = it.guid
JOIN rocpd_info_thread AS thread ON thread.id = it.tid AND thread.guid = it.guid
LEFT JOIN rocpd_info_agent AS agent ON agent.id = it.agent_id AND agent.guid = it.guid
LEFT JOIN rocpd_info_queue AS queue ON queue.id = it.queue_id AND queue.guid = it.guid
LEFT JOIN rocpd_info_stream AS stream ON stream.id = it.stream_id AND stream.guid = it.guid;

CREATE VIEW scratch_memory AS
SELECT it.id, it.guid, it.nid, process.pid, it.type AS operation, agent.name AS agent_name,
       agent.absolute_index AS agent_abs_index, agent.logical_index AS agent_log_index,
       agent.type_index AS agent_type_index, agent.type AS agent_type, it.queue_id, thread.tid,
       json_extract(it.extdata, '$.flags') AS alloc_flags, it.start, it."end", it."end" - it.start AS duration,
       it.size, it.address, event.correlation_id, event.stack_id, event.parent_stack_id,
       event.correlation_id AS corr_id, category.string AS category, event.extdata AS event_extdata
FROM rocpd_memory_allocate AS it
JOIN rocpd_event AS event ON event.id = it.event_id AND event.guid = it.guid
JOIN rocpd_string AS category ON category.id = event.category_id AND category.guid = it.guid
JOIN rocpd_info_process AS process ON process.id = it.pid AND process.guid = it.guid
JOIN rocpd_info_thread AS thread ON thread.id = it.tid AND thread.guid = it.guid
LEFT JOIN rocpd_info_agent AS agent ON agent.id = it.agent_id AND agent.guid = it.guid
WHERE it.level = 'SCRATCH';

CREATE VIEW region_args AS
SELECT it.id, it.guid, it.nid, it.pid, argument.type, argument.name, argument.value
FROM regions AS it
JOIN rocpd_arg AS argument ON argument.event_id = it.event_id AND argument.guid = it.guid;

CREATE VIEW pmc_events AS
SELECT reading.id, it.guid, reading.pmc_id, it.event_id, category.string AS category, symbol.display_name AS name,
       it.nid, it.pid, it.dispatch_id, it.start, it."end", it."end" - it.start AS duration,
       counter.name AS counter_name, reading.value AS counter_value
FROM rocpd_kernel_dispatch AS it
JOIN rocpd_pmc_event AS reading ON reading.event_id = it.event_id AND reading.guid = it.guid
JOIN rocpd_info_pmc AS counter ON counter.id = reading.pmc_id AND counter.guid = it.guid
JOIN rocpd_event AS event ON event.id = it.event_id AND event.guid = it.guid
JOIN rocpd_string AS category ON category.id = event.category_id AND category.guid = it.guid
JOIN rocpd_info_kernel_symbol AS symbol ON symbol.id = it.kernel_id AND symbol.guid = it.guid;

CREATE VIEW counters_collection AS
SELECT min(reading.id) AS id, it.guid, it.dispatch_id, it.kernel_id, it.event_id, event.correlation_id,
       event.stack_id, event.parent_stack_id, process.pid, thread.tid, it.agent_id,
       agent.absolute_index AS agent_abs_index, agent.logical_index AS agent_log_index,
       agent.type_index AS agent_type_index, agent.type AS agent_type, it.queue_id,
       it.grid_size_x, it.grid_size_y, it.grid_size_z,
       it.grid_size_x * it.grid_size_y * it.grid_size_z AS grid_size,
       symbol.display_name AS kernel_name, region.string AS kernel_region,
       it.workgroup_size_x, it.workgroup_size_y, it.workgroup_size_z,
       it.workgroup_size_x * it.workgroup_size_y * it.workgroup_size_z AS workgroup_size,
       it.group_segment_size AS lds_block_size, it.private_segment_size AS scratch_size,
       symbol.arch_vgpr_count AS vgpr_count, symbol.accum_vgpr_count, symbol.sgpr_count,
       counter.name AS counter_name, counter.symbol AS counter_symbol, counter.component, counter.description,
       counter.block, counter.expression, counter.value_type, counter.id AS counter_id, sum(reading.value) AS value,
       it.start, it."end", counter.is_constant, counter.is_derived, it."end" - it.start AS duration,
       category.string AS category, it.nid, event.extdata, symbol.code_object_id
FROM rocpd_kernel_dispatch AS it
JOIN rocpd_pmc_event AS reading ON reading.event_id = it.event_id AND reading.guid = it.guid
JOIN rocpd_info_pmc AS counter ON counter.id = reading.pmc_id AND counter.guid = it.guid
JOIN rocpd_event AS event ON event.id = it.event_id AND event.guid = it.guid
JOIN rocpd_string AS category ON category.id = event.category_id AND category.guid = it.guid
JOIN rocpd_info_kernel_symbol AS symbol ON symbol.id = it.kernel_id AND symbol.guid = it.guid
JOIN rocpd_string AS region ON region.id = it.region_name_id AND region.guid = it.guid
JOIN rocpd_info_agent AS agent ON agent.id = it.agent_id AND agent.guid = it.guid
JOIN rocpd_info_process AS process ON process.id = it.pid AND process.guid = it.guid
JOIN rocpd_info_thread AS thread ON thread.id = it.tid AND thread.guid = it.guid
GROUP BY it.guid, it.id, counter.id;

-- These two give microseconds.
CREATE VIEW top_kernels AS
SELECT name, count(*) AS total_calls, sum(duration) / 1e3 AS total_duration, avg(duration) / 1e3 AS average,
       1e2 * sum(duration) / sum(sum(duration)) OVER () AS percentage
FROM kernels
GROUP BY name ORDER BY total_duration DESC;

CREATE VIEW top AS
SELECT name, count(*) AS total_calls, sum(duration) / 1e3 AS total_duration, avg(duration) / 1e3 AS average,
       1e2 * sum(duration) / sum(sum(duration)) OVER () AS percentage
FROM (SELECT name, duration FROM kernels
      UNION ALL SELECT name, duration FROM memory_copies
      UNION ALL SELECT name, duration FROM regions)
GROUP BY name ORDER BY total_duration DESC;
