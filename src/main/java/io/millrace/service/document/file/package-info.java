/** Keeps the pipelines of MILLRACE_PIPELINE_FILES in step with those files. */
@NullMarked
package io.millrace.service.document.file;

import org.jspecify.annotations.NullMarked;
