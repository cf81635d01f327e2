/** Reads and writes the text of a document, YAML or JSON, and gives each mistake in it its line. */
@NullMarked
package io.millrace.service.document.text;

import org.jspecify.annotations.NullMarked;
