/** From YAML or JSON to records and back, by the types of the records, which also give the JSON Schema. */
@NullMarked
package io.millrace.service.document.text;

import org.jspecify.annotations.NullMarked;
