package io.millrace.service.document;

/**
 * Where a pipeline's last document came from.
 *
 * @param file empty unless a file defines the pipeline
 * @param fingerprint of that file's document and of the values that it refers to
 * @param gone whether no file has the pipeline any more
 */
public record DocumentOrigin(String pipelineId, String file, String fingerprint, boolean gone) {}
