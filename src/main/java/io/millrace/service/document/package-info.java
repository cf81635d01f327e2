/** Pipelines as code: one document for a whole pipeline, from the API or from a file. */
@NullMarked
package io.millrace.service.document;

import org.jspecify.annotations.NullMarked;
