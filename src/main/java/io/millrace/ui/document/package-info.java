/** The page "As code". */
@NullMarked
package io.millrace.ui.document;

import org.jspecify.annotations.NullMarked;
